//! Links the system's libxml2, libxslt and libexslt, and compiles the few lines of C that go with them.

const SHIM: &str = "src/document/xml/native/shim.c";
const LIBRARIES: [&str; 3] = ["libexslt", "libxslt", "libxml-2.0"];

fn main() {
    println!("cargo::rerun-if-changed={SHIM}");
    let mut shim = cc::Build::new();
    for name in LIBRARIES {
        let Ok(library) = pkg_config::probe_library(name) else {
            println!(
                "cargo::error={name} was not found. Install libxslt's development files: \
                 `apt-get install libxslt1-dev pkg-config` or `dnf install libxslt-devel`"
            );
            return;
        };
        shim.includes(library.include_paths);
    }
    shim.file(SHIM).compile("xml_shim");
    // The linker resolves a static library's symbols only from the libraries that follow it.
    for name in ["xslt", "xml2"] {
        println!("cargo::rustc-link-lib={name}");
    }
}
