//! What a script is given.

use std::path::Path;

use crate::support::{Server, Setup, until};
use crate::{History, chain_of, script, serve_script};

const NO_PREFIX: &str = r#"<params><param name="scheduler.variable_name_prefix" value="*NONE"/></params>"#;

#[tokio::test]
async fn a_script_gets_jobschedulers_variables() {
    let job = r#"<job order="yes"><params><param name="a" value="job"/><param name="b" value="job"/></params>
        <environment><variable name="TOOLS" value="$INHERITED:/opt"/></environment>
        <script language="Shell">env > seen</script></job>"#;
    let chain = r#"<job_chain><job_chain_node state="first" job="print"/></job_chain>"#;
    let setup =
        Setup::new("").file("live/shop/print.job.xml", job).file("live/shop/books.job_chain.xml", chain);
    let server = setup.env("INHERITED", "/usr").start().await;

    let params = [("b", "order"), ("first/c", "node"), ("local-path", "Köln $HOME `id`")];
    let history = server.run_order("shop/books", &params).await;

    let seen = server.read("seen");
    for expected in [
        "SCHEDULER_PARAM_A=job",
        "SCHEDULER_PARAM_B=order",
        "SCHEDULER_PARAM_C=node",
        "SCHEDULER_PARAM_LOCAL_PATH=Köln $HOME `id`",
        "SCHEDULER_JOB_NAME=print",
        "SCHEDULER_JOB_CHAIN=books",
        "SCHEDULER_ORDER_STATE=first",
        "SCHEDULER_UDP_PORT=",
        "TOOLS=/usr:/opt",
        &format!("SCHEDULER_ORDER_ID={}", history.order("id")),
        &format!("SCHEDULER_TASK_ID={}", history.step("task")),
        &format!("SCHEDULER_TCP_PORT={}", server.address().rsplit(':').next().unwrap()),
        &format!("SCHEDULER_CONFIGURATION_DIRECTORY={}", server.path("live").display()),
        &format!("SCHEDULER_JOB_CONFIGURATION_DIRECTORY={}", server.path("live/shop").display()),
    ] {
        assert!(seen.lines().any(|line| line == expected), "{expected} is not in\n{seen}");
    }
}

#[tokio::test]
async fn the_databases_address_is_not_inherited() {
    let setup = Setup::new(&chain_of("", &script("echo ${JOBGATE_DATABASE-unset}")));
    let setup = if std::env::var_os("JOBGATE_TEST_DATABASE").is_some() {
        setup
    } else {
        setup.env("JOBGATE_DATABASE", "")
    };
    assert_eq!(setup.start().await.run_order("c", &[]).await.order("state_text"), "unset");
}

#[tokio::test]
async fn without_a_prefix_an_order_still_cannot_steer_the_shell_or_the_loader() {
    let job = r#"<environment><variable name="TARGET" value="test"/></environment>"#.to_owned()
        + &script(
            "#!/bin/bash\necho \"$NAME|$TARGET|$OWN|${BASH_ENV-}${LD_PRELOAD-}${http_proxy-}${HTTP_PROXY-}|$(ls -d /)\"",
        );
    let server = Setup::new(&format!("{NO_PREFIX}{}", chain_of("", &job))).env("OWN", "kept").start().await;

    let steering =
        ["path", "ld_preload", "ld-preload", "bash_env", "baſh_env", "http_proxy", "target", "own"];
    let params: Vec<_> = steering.map(|name| (name, "other")).into_iter().chain([("name", "Ada")]).collect();
    let history = server.run_order("c", &params).await;

    assert_eq!(history.order("state_text"), "Ada|test|kept||/");
    assert!(history.log().contains("cannot set the variable \"PATH\""), "{}", history.log());
}

#[tokio::test]
async fn another_spelling_does_not_replace_a_configured_parameter() {
    let job = format!(
        r#"<params><param name="out-dir" value="job"/></params>{}"#,
        script("echo $SCHEDULER_PARAM_OUT_DIR")
    );
    let server = Server::start(&chain_of("", &job)).await;
    let history = server.run_order("c", &[("out_dir", "order"), ("out.dir", "order"), ("a=b", "c")]).await;
    assert_eq!(history.order("state_text"), "job");
}

#[tokio::test]
async fn a_large_parameter_reaches_a_shell_script_whole() {
    let server =
        serve_script(r#"printf %s "$SCHEDULER_PARAM_BIG" > variable; cp "$SCHEDULER_PARAMFILE_BIG" file"#)
            .await;
    let value = "'$(x) ".repeat(35_000);
    assert_eq!(server.run_order("c", &[("big", &value)]).await.order("status"), "succeeded");
    assert!(server.read("variable") == value && server.read("file") == value);
}

#[tokio::test]
async fn a_program_that_asks_for_a_parameters_file_gets_it_at_any_size() {
    let server =
        Server::start(&chain_of("", r#"<process file="cp" param="$SCHEDULER_PARAMFILE_TEXT got"/>"#)).await;
    for value in ["small".to_owned(), "x".repeat(200 << 10)] {
        server.run_order("c", &[("text", &value)]).await;
        assert!(server.read("got") == value);
    }
}

#[tokio::test]
async fn a_large_parameter_that_a_program_would_miss_is_refused_before_there_is_an_order() {
    let server = serve_script("./other-program").await;
    let param = format!(r#"<param name="big" value="{}"/>"#, "x".repeat(200 << 10));
    let command = format!(r#"<add_order job_chain="c" id="o"><params>{param}</params></add_order>"#);
    server.try_command(&command).await.expect_text("<ERROR").expect_text("SCHEDULER_PARAMFILE_BIG");
    assert_eq!(server.history("o").await.xpath("//ERROR/@code"), "SCHEDULER-162");
}

#[tokio::test]
async fn a_task_gets_its_own_environment_and_no_order() {
    let job = script("echo \"$MODE|${SCHEDULER_ORDER_ID-none}|${LD_PRELOAD-none}\" > seen");
    let server = Server::start(&format!(r#"<jobs><job name="j">{job}</job></jobs>"#)).await;
    let variables = r#"<variable name="MODE" value="full"/><variable name="LD_PRELOAD" value="x"/>"#;
    server
        .command(&format!(r#"<start_job job="j"><environment>{variables}</environment></start_job>"#))
        .await;
    assert_eq!(server.wait_for_file("seen").await, "full|none|none\n");
}

#[tokio::test]
async fn a_callers_trace_goes_on_in_the_script() {
    let service = r#"<http_server><web_service name="s" url_path="/s" job_chain="c"/></http_server>"#;
    let server =
        Server::start(&format!("{service}{}", chain_of("", &script("echo $TRACEPARENT > seen")))).await;
    let trace = "00-0af7651916cd43dd8448eb211c80319c-";
    let request =
        server.request(http::Method::POST, "/s").header("traceparent", format!("{trace}b7ad6b7169203331-01"));
    crate::support::send(request.body("<a/>")).await.expect_status(200);
    assert!(server.read("seen").starts_with(trace));
}

#[tokio::test]
async fn an_orders_folder_exists_only_while_it_holds_something() {
    let text = r#"echo "$SCHEDULER_ORDER_DIR"; cd "$SCHEDULER_ORDER_DIR" || exit; [ -z "$SCHEDULER_PARAM_KEEP" ] || echo 1 > kept"#;
    let server = serve_script(text).await;
    let folder_after = async |params| {
        let history = server.run_order("c", params).await;
        assert_eq!(history.order("status"), "succeeded");
        std::path::PathBuf::from(history.log().trim())
    };
    assert!(!folder_after(&[]).await.exists());
    assert!(folder_after(&[("keep", "yes")]).await.join("kept").is_file());
}

/// A gateway whose job runs the parameter `do` in the order's folder, in a script that the job only calls.
async fn serve_inner_script() -> Server {
    let inner = r#"home=$PWD; cd "$SCHEDULER_ORDER_DIR" || exit; pwd; eval "$SCHEDULER_PARAM_DO""#;
    Setup::new(&chain_of("", &script("sh inner.sh"))).file("inner.sh", inner).start().await
}

#[tokio::test]
async fn a_script_that_the_job_only_calls_finds_the_orders_folder_empty_and_as_new() {
    let server = serve_inner_script().await;
    let run = async |command| server.run_order("c", &[("do", command)]).await.succeeded();
    let show = "ls -A; stat -c %a .";
    let first = run(show).await.log();
    let (folder, as_new) = first.split_once('\n').unwrap();
    assert!(!Path::new(folder).exists());

    let kept = run("echo 1 > kept").await.log();
    run("chmod 1777 .").await;
    assert_eq!(run(show).await.log().split_once('\n').unwrap().1, as_new);
    assert!(Path::new(kept.trim()).join("kept").is_file());
}

#[tokio::test]
async fn what_a_script_leaves_running_in_its_folder_reaches_no_other_orders() {
    let late = r#"sh -c 'for i in $(seq 3000); do [ -e $0/second ] && break; sleep 0.01; done;
                         touch late; touch $0/written' $home"#;
    let second = "touch $home/second; until [ -e $home/written ]; do sleep 0.01; done; [ ! -e late ]";
    for first in [format!("{late} > /dev/null 2>&1 &"), format!("setsid {late} &")] {
        let server = serve_inner_script().await;
        server.run_order("c", &[("do", &first)]).await.succeeded();
        server.run_order("c", &[("do", second)]).await.succeeded();
    }
}

#[tokio::test]
async fn a_changed_script_runs_in_its_new_form() {
    let job = |word| format!(r#"<job order="yes">{}</job>"#, script(&format!("echo {word}; rm -f \"$0\"")));
    let chain = r#"<job_chain><job_chain_node state="s" job="j"/></job_chain>"#;
    let server =
        Setup::new("").file("live/j.job.xml", job("old")).file("live/c.job_chain.xml", chain).start().await;
    for _ in 0..2 {
        assert_eq!(server.run_order("c", &[]).await.order("state_text"), "old");
    }
    server.write("live/j.job.xml", job("new"));
    until("the new script", async || server.run_order("c", &[]).await.order("state_text") == "new").await;
}
