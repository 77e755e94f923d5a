//! What an answer to `<show_history>` says about its order and the last step.

use super::Answer;

pub trait History {
    fn order(&self, attribute: &str) -> String;
    fn step(&self, attribute: &str) -> String;
    fn param(&self, name: &str) -> String;
    fn log(&self) -> String;
    fn succeeded(self) -> Self;
    /// The order's last error has this in its code or text.
    fn failed_with(self, cause: &str) -> Self;
}

impl History for Answer {
    fn order(&self, attribute: &str) -> String {
        self.xpath(&format!("//history/order/@{attribute}"))
    }

    fn step(&self, attribute: &str) -> String {
        self.xpath(&format!("(//history.entry)[last()]/@{attribute}"))
    }

    fn param(&self, name: &str) -> String {
        self.xpath(&format!("//history/order/payload/params/param[@name='{name}']/@value"))
    }

    fn log(&self) -> String {
        self.xpath("(//history.entry)[last()]/log")
    }

    #[track_caller]
    fn succeeded(self) -> Self {
        assert_eq!(self.order("status"), "succeeded", "{}", self.text());
        self
    }

    #[track_caller]
    fn failed_with(self, cause: &str) -> Self {
        assert_eq!(self.order("status"), "failed", "{}", self.text());
        let error = self.order("last_error");
        assert!(error.contains(cause), "`{cause}` is not in: {error}");
        self
    }
}
