//! Random `<run_time>` elements, with values from the edges of each range and beyond.

use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use jobgate::config::Context;
use jobgate::config::commands::{Instruction, read_document};
use jobgate::document::xml::{Document, Limits};
use jobgate::model::command::Command;
use jobgate::model::run_time::RunTime;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::oracle::seeded;
use crate::reading::load;
use crate::support::Folder;

const TIME: &str = "(0:00|00:00:01|2:30|23:59:59|24:00|[0-9:]{1,5})";
const INTERVAL: &str = "(0|1|3600|3601|86400|3000000000|24:00|0[.]5|[0-9:dhms.]{1,5})";
const DATE: &str = "(1970-01-01|2031-03-30|2031-10-26|2032-02-29|2199-12-31|[0-9-]{8,10})";

static CONTEXT: LazyLock<Arc<Context>> = LazyLock::new(|| load(&Folder::default(), "", "").context);

fn matching(pattern: &str) -> impl Strategy<Value = String> + use<> {
    proptest::string::string_regex(pattern).unwrap()
}

fn run_time() -> impl Strategy<Value = String> {
    let starts = format!("( single_start='{TIME}'| repeat='{INTERVAL}'| absolute_repeat='{INTERVAL}')?");
    let holiday = "( when_holiday='(ignore|previous_non|next_non)_holiday')?";
    let period = format!("(<period( begin='{TIME}')?( end='{TIME}')?{starts}{holiday}/>){{0,2}}");
    let days = [
        format!("<weekdays><day day='[0-7]( [0-8]){{0,6}}'>{period}</day></weekdays>"),
        format!("<monthdays><day day='(1|29|31|32)'>{period}</day></monthdays>"),
        format!("<monthdays><weekday day='[0-7]' which='-?[1-5]'>{period}</weekday></monthdays>"),
        format!("<ultimos><day day='(0|30)'>{period}</day></ultimos>"),
    ]
    .join("|");
    let rule = format!(
        "{period}|{days}|<month month='(2|12|jan|13)'>({days})?</month>|<date date='{DATE}'>{period}</date>|\
         <at at='({DATE}|9999-12-31) {TIME}'/>"
    );
    let holidays = format!(
        "(<holidays><holiday date='{DATE}'/><weekdays><day day='(6 7|1 2 3 4 5 6 7)'/></weekdays></holidays>)?"
    );
    let zone = "UTC|Europe/Berlin|Pacific/Apia|Pacific/Kiritimati";
    (matching(zone), vec(matching(&rule), 0..3), matching(&holidays)).prop_map(|(zone, rules, holidays)| {
        format!("<run_time time_zone='{zone}'>{}{holidays}</run_time>", rules.concat())
    })
}

fn read(run_time: &str) -> Option<Arc<RunTime>> {
    let command =
        Document::parse_str(&format!("<add_order>{run_time}</add_order>"), &Limits::default()).unwrap();
    match read_document(command.root(), &CONTEXT).ok()?.pop() {
        Some(Instruction::Change(Command::AddOrder(order))) => order.run_time,
        other => panic!("no order: {other:?}"),
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_run_time_is_refused_or_gives_rising_starts(xml in run_time(), second in 1_900_000_000..2_000_000_000_i64) {
        let Some(run_time) = read(&xml) else { return Ok(()) };
        let now = Timestamp::from_second(second).unwrap();
        prop_assert!(run_time.next_open(now).is_none_or(|open| open >= now));
        if let Some(start) = run_time.next_start(now, None) {
            prop_assert!(start >= now);
            prop_assert!(run_time.next_start(start, Some(start)).is_none_or(|next| next > start));
        }
        let stored = serde_json::to_string(&run_time).unwrap();
        prop_assert_eq!(&serde_json::from_str::<RunTime>(&stored).unwrap(), &*run_time);
    }
}
