//! Links the system's libxml2, libxslt and libexslt.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for library in ["libexslt", "libxslt", "libxml-2.0"] {
        if pkg_config::probe_library(library).is_err() {
            println!(
                "cargo::error={library} was not found. Install libxslt's development files: \
                 `apt-get install libxslt1-dev pkg-config` or `dnf install libxslt-devel`"
            );
            return;
        }
    }
}
