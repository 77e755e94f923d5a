//! Both processors get the same sandbox.

use std::net::TcpListener;

use jobgate::document::xml::ErrorKind;

use crate::fixtures::{Home, on_root, value_of, xsl};

const VERSIONS: [&str; 2] = ["1.0", "3.0"];

#[test]
fn files_in_the_configuration_folder_can_be_read() {
    let home = Home::new();
    home.write("tables/codes.xml", "<codes>ok</codes>");
    for version in VERSIONS {
        assert_eq!(home.run(version, &value_of("document('tables/codes.xml')")).unwrap(), "ok");
        assert_eq!(home.run(version, &value_of("document('')/*/@version")).unwrap(), version);
    }
}

#[test]
fn no_other_file_can_be_read() {
    let home = Home::new();
    let absolute = url::Url::from_file_path(home.path("../secret.xml")).unwrap();
    for version in VERSIONS {
        for name in ["../secret.xml", "../absent.xml", "link.xml", "data/order.xml", absolute.as_str()] {
            for body in [value_of(&format!("document('{name}')")), format!("<xsl:import href='{name}'/>")] {
                let error = home.run(version, &body).unwrap_err();
                assert_eq!(error.kind, ErrorKind::Refused, "{version} {body}: {error}");
            }
        }
    }
}

#[test]
fn an_entity_cannot_bring_another_file_in() {
    let home = Home::new();
    let doctype = "<!DOCTYPE x [<!ENTITY e SYSTEM '../secret.xml'>]>";
    home.write("entity.xml", format!("{doctype}<x>&e;</x>"));
    for version in VERSIONS {
        home.write("part.xsl", format!("{doctype}{}", xsl(version, &on_root("&e;"))));
        assert!(home.run(version, "<xsl:import href='part.xsl'/>").is_err());
        let result = home.run(version, &value_of("document('entity.xml')"));
        assert!(!format!("{result:?}").contains("hunter2"), "{result:?}");
    }
}

#[test]
fn nothing_connects_to_the_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let body = value_of(&format!("document('http://{}/a.xml')", listener.local_addr().unwrap()));
    for version in VERSIONS {
        assert_eq!(Home::new().run(version, &body).unwrap_err().kind, ErrorKind::Refused);
    }
    assert!(listener.accept().is_err());
}

#[test]
fn nothing_is_written() {
    let home = Home::new();
    let target = url::Url::from_file_path(home.path("out.xml")).unwrap();
    for (version, element) in [("1.0", "exsl:document"), ("3.0", "xsl:result-document")] {
        assert!(
            home.run(version, &on_root(&format!("<{element} href='{target}'><a/></{element}>"))).is_err()
        );
        assert!(!home.path("out.xml").exists());
    }
}

#[test]
fn saxons_other_ways_out_are_closed() {
    let home = Home::new();
    let outside = url::Url::from_file_path(home.path("../secret.xml")).unwrap();
    let configuration = "parse-xml('&lt;configuration xmlns=&quot;http://saxon.sf.net/ns/configuration&quot; \
        edition=&quot;HE&quot;/>')";
    home.write("inner.xsl", xsl("3.0", &value_of(&format!("unparsed-text('{outside}')"))));
    let nested = |options: &str| {
        format!("transform(map{{'stylesheet-node': doc('inner.xsl'), 'source-node': /{options}}})?output")
    };
    let expressions = [
        "unparsed-text('../secret.xml')".to_owned(),
        "unparsed-text-lines('../secret.xml')".to_owned(),
        "collection('..')".to_owned(),
        "uri-collection('..')".to_owned(),
        format!(
            "parse-xml('&lt;!DOCTYPE x [&lt;!ENTITY e SYSTEM &quot;{outside}&quot;>]>&lt;x>&amp;e;&lt;/x>')"
        ),
        "Q{java:java.lang.System}getenv('PATH')".to_owned(),
        nested(""),
        nested(&format!(
            ", 'vendor-options': map{{QName('http://saxon.sf.net/', 'configuration'): {configuration}}}"
        )),
    ];
    for expression in expressions {
        let result = home.run("3.0", &value_of(&expression));
        assert!(result.is_err(), "{expression}: {result:?}");
    }
    let source =
        on_root("<xsl:source-document href='../secret.xml'><xsl:copy-of select='.'/></xsl:source-document>");
    assert!(home.run("3.0", &source).is_err());
    let settings = value_of("concat(environment-variable('PATH'), system-property('user.dir'))");
    assert_eq!(home.run("3.0", &settings).unwrap(), "");
}
