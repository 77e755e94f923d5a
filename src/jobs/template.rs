//! What `${name}` stands for in a step.

use super::step::Step;
use crate::model::params::Params;
use crate::model::task::Failure;
use crate::model::template::{Filled, Landing, Template, Value};

impl Step<'_> {
    pub fn fill(&self, template: &Template, landing: Landing) -> Result<Filled, Failure> {
        self.fill_with(template, landing, |name| self.value(name))
    }

    /// As it would be filled once the order had got the `newer` parameters.
    pub fn fill_after(
        &self,
        newer: &Params,
        template: &Template,
        landing: Landing,
    ) -> Result<Filled, Failure> {
        let newer = |name: &str| newer.find(name).map(|param| Value::of_param(param, true));
        self.fill_with(template, landing, |name| newer(name).or_else(|| self.value(name)))
    }

    /// With other or more names than [`Step::value`] knows. The log hides each secret as it is spelt there.
    pub fn fill_with<'v>(
        &self,
        template: &Template,
        landing: Landing,
        value_of: impl Fn(&str) -> Option<Value<'v>>,
    ) -> Result<Filled, Failure> {
        let filled = template.fill(landing, value_of)?;
        filled.secrets.iter().for_each(|secret| self.log.hide(secret));
        Ok(filled)
    }

    /// No parameter can stand in for `env.NAME` or `order.NAME`.
    pub fn value(&self, name: &str) -> Option<Value<'_>> {
        match name.split_once('.') {
            Some(("env", _)) => environment(name),
            Some(("order", "dir")) => {
                Some(Value::configured(self.order_dir().to_string_lossy().into_owned()))
            }
            Some(("order", property)) => self.order.property(property).map(Value::of_order),
            _ => {
                let param = self.param(name)?;
                let own = self.order.params.find(&param.name);
                Some(Value::of_param(param, own.is_some()))
            }
        }
    }
}

/// The value of `env.NAME`, also where there is no step.
pub fn environment(name: &str) -> Option<Value<'static>> {
    std::env::var(name.strip_prefix("env.")?).ok().map(Value::configured)
}
