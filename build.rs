//! Links the system's libxml2, libxslt and libexslt, and compiles the few lines of C that go with them.

const SOURCES: [&str; 2] = ["src/document/xml/native/shim.c", "src/document/xml/native/recycle.c"];
const LIBRARIES: [&str; 3] = ["libexslt", "libxslt", "libxml-2.0"];

fn main() {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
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
    shim.files(SOURCES).compile("xml_shim");
    // The linker resolves a static library's symbols only from the libraries that follow it.
    for name in ["xslt", "xml2"] {
        println!("cargo::rustc-link-lib={name}");
    }
}
