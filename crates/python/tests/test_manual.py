"""Each page's Python examples, run in order as one script."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def script(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S))


@pytest.mark.parametrize("page", list(filter(script, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    # Not as a file: Dask's workers would import that, and so run the other examples again.
    subprocess.run([sys.executable, "-c", script(page)], cwd=tmp_path, check=True)
