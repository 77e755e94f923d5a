use crate::support::Setup;

#[tokio::test]
async fn a_missing_configuration_is_named() {
    let stderr = Setup::new("").args(&["--config", "absent.xml"]).try_start().await.err().unwrap();
    assert!(stderr.contains("absent.xml"), "{stderr}");
}
