use jobgate::document::xml::{ErrorKind, Schema};

use crate::fixtures::{Home, parse};

fn xsd(namespace: &str, body: &str) -> String {
    format!("<schema xmlns='http://www.w3.org/2001/XMLSchema' targetNamespace='{namespace}'>{body}</schema>")
}

#[test]
fn an_invalid_element_is_named_with_its_line() {
    let schema = Schema::from_text(&xsd("urn:o", "<element name='count' type='decimal'/>")).unwrap();
    let document = parse(
        "<body xmlns:o='urn:o' xmlns:s='http://www.w3.org/2001/XMLSchema' \
         xmlns:i='http://www.w3.org/2001/XMLSchema-instance'><o:count i:type='s:int'>1</o:count>\n\
         <o:count>many</o:count><other/></body>",
    );
    let results: Vec<_> = document.root().children().map(|child| schema.validate(child)).collect();
    assert_eq!(results[0], Ok(()));
    let error = results[1].clone().unwrap_err();
    assert_eq!((error.kind, error.line), (ErrorKind::Invalid, Some(2)));
    assert!(error.cause.contains("count") && error.cause.contains("many"), "{error}");
    assert!(results[2].is_err());
}

#[test]
fn a_broken_schema_is_reported_with_file_and_line() {
    let home = Home::new();
    let file = home.write("a.xsd", xsd("urn:o", "\n<element name='a' type='nope'/>"));
    let error = Schema::from_file(&file, &home.sandbox()).unwrap_err();
    assert_eq!((error.file, error.line), (Some(file), Some(2)));
}

#[test]
fn a_schema_imports_only_from_the_configuration_folder() {
    let home = Home::new();
    home.write("../outside.xsd", xsd("urn:x", ""));
    for (location, kind) in [("../outside.xsd", ErrorKind::Refused), ("gone.xsd", ErrorKind::Missing)] {
        let import = format!("<import namespace='urn:x' schemaLocation='{location}'/>");
        let file = home.write("a.xsd", xsd("urn:o", &import));
        assert_eq!(Schema::from_file(&file, &home.sandbox()).unwrap_err().kind, kind);
    }
}

#[test]
fn the_schemas_of_a_wsdl_see_each_other_and_their_imports() {
    let home = Home::new();
    let wsdl = |imports: &str, schemas: &[String]| {
        format!(
            "<w:definitions xmlns:w='http://schemas.xmlsoap.org/wsdl/' xmlns:t='urn:t' xmlns:f='urn:f'>\
             {imports}<w:types>{}</w:types></w:definitions>",
            schemas.concat()
        )
    };
    let simple = |name: &str, base: &str| {
        format!("<simpleType name='{name}'><restriction base='{base}'/></simpleType>")
    };
    let base = home.write("types/base.xsd", xsd("urn:f", &simple("base", "int")));
    let import = "<import namespace='urn:f' schemaLocation='base.xsd'/>";
    let types = xsd("urn:t", &format!("{import}{}", simple("id", "f:base")));
    let more = home.write("types/more.wsdl", wsdl("", &[types]));
    let schemas = [
        xsd("urn:o", "<import namespace='urn:t'/><element name='id' type='t:id'/>"),
        xsd("urn:o", "<element name='note' type='string'/>"),
    ];
    let main = home.write("main.wsdl", wsdl("<w:import location='types/more.wsdl'/>", &schemas));

    let schema = Schema::from_wsdl(&main, &home.sandbox()).unwrap();
    assert_eq!(schema.files(), [main, more, base]);
    let check = |xml| schema.validate(parse(xml).root()).is_ok();
    assert!(check("<id xmlns='urn:o'>7</id>") && check("<note xmlns='urn:o'/>"));
    assert!(!check("<id xmlns='urn:o'>x</id>"));
}
