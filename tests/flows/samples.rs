//! The samples as they are shipped, undisturbed and under `kill -9`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::{History, Server, Setup, envelope, until};

/// It ends when its input is closed, and so with the test.
struct Shop(Child);

impl Drop for Shop {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

async fn book_orders(count: usize) -> (Server, Shop) {
    let setup = Setup::new("").copy("samples/book-orders", "");
    let mut command = Command::new("python3");
    command.arg(setup.folder.path("shop.py")).arg(count.to_string());
    let mut shop =
        Shop(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let url = BufReader::new(shop.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (setup.env("SHOP_URL", &url).start().await, shop)
}

/// The shop writes a receipt only once it has been notified of both items.
async fn check_books(server: &Server, count: usize) {
    until("all orders to end", async || {
        let live = server.command(r#"<show_job_chain job_chain="books" what="job_chain_orders"/>"#).await;
        for id in live.xpath_all("//order[@suspended='yes']/@id") {
            server.resume(&id).await;
        }
        live.xpath("count(//order)") == "0" && server.files("data/receipts").len() >= count
    })
    .await;

    let (receipts, mut printed) = (server.files("data/receipts"), Vec::new());
    assert_eq!(receipts.len(), count);
    for receipt in &receipts {
        let id = receipt.trim_end_matches(".txt");
        let shop_order = server.history(id).await.succeeded().xpath("//param[@name='shop_order']/@value");
        let mut lines = String::new();
        for (number, part) in [(1, "book"), (2, "cover")] {
            lines += &format!("Job {id}.{number} printed item {shop_order}-{part}\n");
            let pdf = format!("{id}.{number}.pdf");
            assert_eq!(
                server.read(&format!("data/printer/{pdf}")),
                server.read(&format!("files/{part}.pdf"))
            );
            printed.push(pdf);
        }
        assert_eq!(server.read(&format!("data/receipts/{receipt}")), lines);
    }
    assert_eq!(server.files("data/printer"), printed);
    assert!([server.files("data/to-shop"), server.files("data/from-shop")].concat().is_empty());
}

#[tokio::test]
async fn each_book_order_is_printed_and_gets_its_receipt() {
    let (server, _shop) = book_orders(2).await;
    check_books(&server, 2).await;
}

#[tokio::test]
async fn book_orders_lose_and_double_nothing_through_crashes() {
    let (mut server, _shop) = book_orders(8).await;
    server.crash(16, 200, &mut fastrand::Rng::with_seed(1)).await;
    check_books(&server, 8).await;
}

async fn renditions() -> Server {
    Setup::new("").copy("samples/renditions", "").start().await
}

/// After the one request of the ticket itself, there is an order for each document, with two requests.
async fn check_renditions(server: &Server, id: &str) {
    let done = server.wait_until_ended(id).await.succeeded();
    let items = done.in_payload("workflow/workflow/item/@order");
    assert_eq!(items, [2, 3, 4].map(|number| format!("{id}.{number}")));
    for (item, name) in items.iter().zip(["february", "january", "march"]) {
        let item = server.wait_until_ended(item).await.succeeded();
        assert_eq!(item.in_payload("item/distribute/request/URL"), [format!("library://reports/{name}.txt")]);
        let rendition = item.in_payload("item/render/request/local-rendition-path").concat();
        let pdf = server.read(&format!("data/distributed/{name}.pdf"));
        assert!(pdf.starts_with("%PDF") && pdf == server.read(&format!("data/rendered/{rendition}")));
    }
    for job in ["render", "distribute"] {
        let runs = server.command(&format!(r#"<show_history job="{job}" prev="100"/>"#)).await;
        assert_eq!(runs.xpath("count(//history.entry[@error='0'])"), "3", "{job}");
    }
}

#[tokio::test]
async fn each_document_is_rendered_and_distributed() {
    for ticket in ["sequential.xml", "concurrent.xml"] {
        let server = renditions().await;
        let answer = server.post("/tickets", envelope(&server.read(ticket))).await.expect_status(200);
        check_renditions(&server, &answer.order_id()).await;
    }
}

#[tokio::test]
async fn renditions_lose_and_double_nothing_through_crashes() {
    let mut random = fastrand::Rng::with_seed(2);
    for ticket in ["sequential.xml", "concurrent.xml"].repeat(3) {
        let mut server = renditions().await;
        let payload = format!("<xml_payload>{}</xml_payload>", server.read(ticket));
        server.command(&format!(r#"<add_order job_chain="tickets" id="p">{payload}</add_order>"#)).await;
        // A third could fall into the same step, and suspend it.
        server.crash(2, 400, &mut random).await;
        check_renditions(&server, "p").await;
    }
}
