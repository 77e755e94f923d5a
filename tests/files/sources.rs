//! Each file makes one order.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, SystemTime};

use crate::support::{Folder, Server, Setup, until};
use crate::{LEAVE, REMOVE, config, id_of, seen, setup, wait_until_gone};

#[tokio::test]
async fn matching_files_become_orders_the_oldest_first() {
    let setup = setup("", LEAVE).file("in/folder.txt/inner.txt", "");
    let long = format!("{}.txt", "n".repeat(250));
    for (age, name) in [(1, "a.txt"), (3, "Köln 1;$(x).txt"), (2, &long)] {
        let file = File::create(setup.folder.path("in").join(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
    }
    let server = setup.start().await;
    assert_eq!(seen(&server).await, ["Köln 1;$(x).txt:", &format!("{long}:"), "a.txt:"]);
    assert_eq!(server.history(&id_of(&server, "a.txt")).await.xpath("//order/@status"), "succeeded");
}

#[tokio::test]
async fn a_file_is_left_alone_while_it_is_open_for_writing() {
    let setup = setup("", REMOVE);
    let mut file = File::create(setup.folder.path("in/slow.txt")).unwrap();
    write!(file, "first half, ").unwrap();
    let server = setup.start().await;
    assert_eq!(seen(&server).await, [""; 0]);
    write!(file, "second half").unwrap();
    drop(file);
    wait_until_gone(&server, "in/slow.txt").await;
    assert_eq!(seen(&server).await, ["slow.txt:first half, second half"]);
}

#[tokio::test]
async fn a_file_left_behind_is_blacklisted_until_it_disappears() {
    let mut server = setup("", LEAVE).file("in/a.txt", "1").start().await;
    assert_eq!(seen(&server).await, ["a.txt:1"]);
    fs::write(server.path("in/a.txt"), "2").unwrap();
    server.restart().await;
    assert_eq!(seen(&server).await, ["a.txt:1"]);

    fs::rename(server.path("in/a.txt"), server.path("aside")).unwrap();
    fs::rename(server.path("aside"), server.path("in/a.txt")).unwrap();
    assert_eq!(seen(&server).await, ["a.txt:1", "a.txt:2"]);
}

#[tokio::test]
async fn a_file_that_its_job_rewrites_is_not_taken_again() {
    let server = setup(r#"sed -i s/1/edited/ "$f""#, LEAVE).file("in/a.txt", "1").start().await;
    server.wait_until_ended(&id_of(&server, "a.txt")).await;
    assert_eq!(seen(&server).await, ["a.txt:1"]);
    server.write("in/a.txt", "2");
    assert_eq!(seen(&server).await, ["a.txt:1", "a.txt:2"]);
}

#[tokio::test]
async fn a_new_file_waits_for_the_running_order_of_its_name() {
    let server =
        setup(r#"rm "$f"; until [ -e go ]; do sleep 0.01; done"#, LEAVE).file("in/a.txt", "1").start().await;
    wait_until_gone(&server, "in/a.txt").await;
    server.write("in/a.txt", "2");
    server.write("in/b.txt", "");
    server.wait_for_status(&id_of(&server, "b.txt"), &["queued"]).await;
    server.write("go", "");
    wait_until_gone(&server, "in/a.txt").await;
    assert_eq!(seen(&server).await, ["a.txt:1", "b.txt:", "a.txt:2"]);
}

#[tokio::test]
async fn a_file_replaced_while_the_gateway_was_down_is_a_new_one() {
    let mut server = setup("", LEAVE).file("in/a.txt", "1").start().await;
    seen(&server).await;
    server.kill();
    fs::remove_file(server.path("in/a.txt")).unwrap();
    fs::write(server.path("in/a.txt"), "2").unwrap();
    server.restart().await;
    assert_eq!(seen(&server).await, ["a.txt:1", "a.txt:2"]);
}

#[tokio::test]
async fn crashes_and_reloads_lose_and_double_no_file() {
    let chain = |title| {
        format!(
            r#"<jobs><job name="j" order="yes"><set/></job></jobs><job_chains><job_chain name="c">
               <file_order_source directory="in" regex="txt|{title}" steady="0"/>
               <job_chain_node state="s" job="j"/></job_chain></job_chains>"#
        )
    };
    let mut server = Setup::new(&chain(0)).file("in/other.csv", "").start().await;
    for round in 1..=6 {
        (0..150).for_each(|number| server.write(&format!("in/{round}-{number}.txt"), ""));
        server.configure(&chain(round));
        if round % 2 == 0 {
            server.wait_until_ended(&id_of(&server, &format!("{round}-0.txt"))).await;
        }
        server.restart().await;
    }
    let steps = async |server: &Server| -> usize {
        let history = server.command(r#"<show_history job="j" prev="1000"/>"#).await;
        history.xpath("count(//history.entry)").parse().unwrap()
    };
    until("all files", async || steps(&server).await >= 900).await;
    seen(&server).await;
    assert_eq!(steps(&server).await, 901);
}

#[tokio::test]
async fn a_folder_is_watched_once_it_exists_and_again_when_it_is_replaced() {
    let server = Server::start(&config("", REMOVE)).await;
    server.wait_for_log("cannot be read").await;
    server.write("in/a.txt", "1");
    wait_until_gone(&server, "in/a.txt").await;
    fs::rename(server.path("in"), server.path("old")).unwrap();
    server.write("in/b.txt", "2");
    assert_eq!(seen(&server).await, ["a.txt:1", "b.txt:2"]);
}

#[tokio::test]
async fn each_source_of_a_folder_starts_its_files_at_its_own_node() {
    let second = r#"<file_order_source directory="./in/" regex="csv" next_state="end" steady="0"/>"#;
    let server = setup("", &format!("{second}{REMOVE}")).file("in/a.txt", "1").start().await;
    wait_until_gone(&server, "in/other.csv").await;
    assert_eq!(seen(&server).await, ["a.txt:1"]);
}

#[tokio::test]
async fn a_blacklisted_file_is_logged_and_listed_while_it_is_there() {
    let server = setup("", LEAVE).file("in/a.txt", "1").start().await;
    server.wait_for_log("SCHEDULER-340").await;
    let show = r#"<show_job_chain job_chain="c" what="blacklist"/>"#;
    let listed = server.command(show).await.xpath("//blacklist[@count=1]/order[@on_blacklist='yes']/@id");
    assert_eq!(listed, id_of(&server, "a.txt"));
    fs::remove_file(server.path("in/a.txt")).unwrap();
    assert_eq!(server.command(show).await.xpath("//blacklist/@count"), "0");
}

#[tokio::test]
async fn max_leaves_files_in_the_folder_until_orders_have_ended() {
    let config =
        config("until [ -e go ]; do sleep 0.01; done", REMOVE).replace("steady=", r#"max="2" steady="#);
    let setup =
        (1..=5).fold(Setup::new(&config), |setup, number| setup.file(&format!("in/{number}.txt"), ""));
    let server = setup.start().await;
    server.wait_for_file("seen").await;
    assert_eq!(server.command(r#"<show_job_chain job_chain="c"/>"#).await.xpath("//job_chain/@orders"), "2");
    server.write("go", "");
    assert_eq!(seen(&server).await.len(), 5);
}

#[test]
fn check_reports_mistakes_in_sources_and_sinks() {
    let folder = Folder::default();
    let mistakes = r#"<file_order_source directory="in" regex="*.txt" next_state="nowhere"/>
        <file_order_sink state="end" remove="yes" move_to="out"/>"#;
    folder.configure(&config("", mistakes));
    let output = folder.cli(&["check"]);
    for expected in ["regular expression", "`nowhere`", "either removes or moves", "there is no folder"] {
        assert!(output.code == 1 && output.stdout.contains(expected), "{expected}: {output:?}");
    }
}
