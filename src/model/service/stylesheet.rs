//! The stylesheets that a service names, and the two that are compiled into the program.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::document::xml::Stylesheet;

#[derive(Clone, Debug)]
pub struct ServiceStylesheet {
    pub compiled: Arc<Stylesheet>,
    /// As the configuration writes it.
    pub path: Option<String>,
    pub is_stock: bool,
}

impl Deref for ServiceStylesheet {
    type Target = Stylesheet;

    fn deref(&self) -> &Stylesheet {
        &self.compiled
    }
}

#[derive(Debug)]
pub struct Stock {
    pub file_name: &'static str,
    pub text: &'static str,
    compiled: OnceLock<ServiceStylesheet>,
}

pub static STOCK_REQUEST: Stock = Stock {
    file_name: "scheduler_soap_request.xslt",
    text: include_str!("../../../stylesheets/scheduler_soap_request.xslt"),
    compiled: OnceLock::new(),
};

pub static STOCK_RESPONSE: Stock = Stock {
    file_name: "scheduler_soap_response.xslt",
    text: include_str!("../../../stylesheets/scheduler_soap_response.xslt"),
    compiled: OnceLock::new(),
};

impl Stock {
    pub fn stylesheet(&self) -> &ServiceStylesheet {
        self.compiled.get_or_init(|| {
            let compiled = Stylesheet::embedded(self.text).expect("the stock stylesheets compile");
            ServiceStylesheet { compiled: Arc::new(compiled), path: None, is_stock: true }
        })
    }
}
