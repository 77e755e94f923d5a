//! The configuration in `site/`, together with the sample of a typed service.

use crate::support::Setup;

const CONFIG: &str = include_str!("site/scheduler.xml");

/// With more services, jobs and chains.
pub fn site_with(services: &str, jobs: &str, chains: &str) -> Setup {
    let config = [("</http_server>", services), ("</jobs>", jobs), ("</job_chains>", chains)]
        .into_iter()
        .fold(CONFIG.to_owned(), |config, (end, more)| config.replace(end, &format!("{more}{end}")));
    Setup::new(&config)
        .copy("tests/contracts/site/partner", "partner")
        .copy("samples/quote/scheduler.xml", "quote.xml")
}

pub fn site() -> Setup {
    site_with("", "", "")
}
