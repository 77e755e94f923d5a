use crate::fixtures::{Home, value_of, xsl};
use crate::support::{jobgate, run};

#[test]
fn xslt_transforms_stdin_with_parameters() {
    let home = Home::new();
    let file =
        home.write("a.xsl", xsl("1.0", &format!("<xsl:param name='p'/>{}", value_of("concat(a, $p)"))));
    let output =
        run(jobgate().arg("xslt").arg(file).args(["-", "--param", "p=1", "--param", "p=x=y"]), "<a>é</a>");
    assert_eq!(output.stdout, "éx=y", "{}", output.stderr);
}

#[test]
fn xslt_names_the_file_and_line_of_a_mistake() {
    let home = Home::new();
    home.write("a.xsl", xsl("1.0", ""));
    home.write("in.xml", "<a>\n</b>");
    let output = run(jobgate().current_dir(home.path("")).args(["xslt", "a.xsl", "in.xml"]), "");
    assert_eq!(output.code, 1);
    assert!(output.stderr.starts_with("error: in.xml:2: "), "{}", output.stderr);
}

#[test]
fn without_saxon_or_java_a_version_2_stylesheet_says_what_to_install() {
    let home = Home::new();
    let file = home.write("a.xsl", xsl("2.0", &value_of("1")));
    for variable in ["JOBGATE_SAXON", "JAVA_HOME"] {
        let output = run(jobgate().env(variable, home.path("absent")).arg("xslt").arg(&file).arg(&file), "");
        assert!(output.stdout.is_empty() && output.stderr.contains("libsaxonhe-java"), "{}", output.stderr);
    }
}
