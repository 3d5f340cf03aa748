//! Every fit converges, on seeded problems that are singular, repetitive or badly scaled.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_mil::{
    Costs, Features, Kernel, KernelSettings, Monitor, PrivilegedRows, Settings, Trainer,
};

use crate::{BLOCKS, METHODS, Search};

/// The rows as they are, drawn from a few of them, or rounded to a coarse grid.
fn spoil(rows: &Features, random: &mut ChaCha8Rng) -> Features<'static> {
    let distinct = *[1, 2, 5, rows.rows()].choose(random).unwrap();
    let chosen: Vec<_> = (0..rows.rows()).map(|row| row % distinct).collect();
    let (is_coarse, unit) = (random.random_bool(0.3), 10_f64.powi(random.random_range(-2..=1)));
    rows.select(&chosen).to_dense().map(|x| unit * if is_coarse { x.round() } else { x }).into()
}

#[test]
fn every_fit_converges() {
    let failures: Vec<_> = (0..250).filter_map(|seed| fit(seed).err().map(|e| (seed, e))).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

fn fit(seed: u64) -> tutelage_mil::Result<()> {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let most = *[3, 10, 40, 40, 150].choose(random).unwrap();
    let mut search = Search::new(seed, random.random_range(1..most), random.random_range(1..most));
    search.frames = spoil(&search.frames, random);
    search.captions = spoil(&search.captions, random);

    let poly = Kernel::Poly { gamma: 0.1, degree: 3, coef0: 1.0 };
    let mut kernel = || *[None, None, Some(Kernel::Linear), Some(poly)].choose(random).unwrap();
    let kernels =
        KernelSettings { kernel: kernel(), privileged_kernel: kernel(), ..Default::default() };
    let mut cost = || 10_f64.powf(random.random_range(-3.0..3.0));
    let (c, c_privileged, slack_penalty, c_domain) = (cost(), cost(), cost(), cost());
    let settings = Settings {
        costs: Costs { c, c_privileged, slack_penalty, c_domain, mmd_weight: None },
        privileged_rows: *[PrivilegedRows::All, PrivilegedRows::Positive].choose(random).unwrap(),
        paper: random.random(),
        ..Settings::new(*METHODS.choose(random).unwrap())
    };
    let data = search.data(*BLOCKS.choose(random).unwrap());
    Trainer::new(&data, &kernels, &Monitor::default())?.fit_class(1, &settings, None, None)?;
    Ok(())
}
