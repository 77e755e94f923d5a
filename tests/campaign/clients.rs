//! Callers who keep sending orders to any node, and remember what they were told.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::JoinSet;

use crate::site::Site;
use crate::support::{envelope, http_client, until, xpath};

const SYNCHRONOUS: u64 = 5;

#[derive(Clone, Debug)]
pub struct Told {
    pub order: String,
    /// The answer said that it had succeeded, and not only that it was accepted.
    pub has_succeeded: bool,
}

pub struct Clients {
    told: Arc<Mutex<Vec<Told>>>,
    stop: Arc<AtomicBool>,
    callers: JoinSet<()>,
}

impl Clients {
    pub fn start(site: &Site) -> Self {
        let mut clients = Self { told: Arc::default(), stop: Arc::default(), callers: JoinSet::new() };
        for number in 0..=SYNCHRONOUS {
            let (urls, told, stop) = (site.urls.clone(), clients.told.clone(), clients.stop.clone());
            // Short, so that a paused node does not keep the load from the others.
            let client = http_client().timeout(Duration::from_secs(2)).build().unwrap();
            clients.callers.spawn(async move {
                let (mut rng, mut sent) = (fastrand::Rng::with_seed(number), 0);
                while !stop.load(Ordering::Relaxed) {
                    let url = rng.choice(urls.lock().unwrap().iter()).unwrap().clone();
                    let answer = call(&client, &url, number < SYNCHRONOUS, format!("{number}-{sent}")).await;
                    // A synchronous caller who has no answer asks again under the same key.
                    sent += u32::from(answer.is_some() || number == SYNCHRONOUS);
                    let pause = if answer.is_some() && number < SYNCHRONOUS { 0 } else { 100 };
                    told.lock().unwrap().extend(answer);
                    tokio::time::sleep(Duration::from_millis(pause)).await;
                }
            });
        }
        clients
    }

    pub async fn wait_for_progress(&self) {
        self.wait_for_orders(2).await;
    }

    /// That many more acknowledgements.
    pub async fn wait_for_orders(&self, more: usize) {
        let wanted = self.told.lock().unwrap().len() + more;
        until("the gateways to accept orders again", async || self.told.lock().unwrap().len() >= wanted)
            .await;
    }

    pub async fn stop(self) -> Vec<Told> {
        self.stop.store(true, Ordering::Relaxed);
        self.callers.join_all().await;
        self.told.lock().unwrap().clone()
    }
}

async fn call(client: &reqwest::Client, url: &str, is_synchronous: bool, order: String) -> Option<Told> {
    // A payload of some size makes the store grow, so that it meets a full disk.
    let payload = format!("<sos:xml_payload><text>{}</text></sos:xml_payload>", "x".repeat(2000));
    let body = envelope(&format!("<sos:addOrder><sos:id>{order}</sos:id>{payload}</sos:addOrder>"));
    let request = client.post(format!("{url}/{}", if is_synchronous { "now" } else { "later" }));
    let response = request.header("idempotency-key", &order).body(body).send().await.ok()?;
    let (status, answer) = (response.status().as_u16(), response.bytes().await.ok()?);
    if matches!(status, 503 | 504) {
        return None;
    }
    assert_eq!(status, 200, "{}", String::from_utf8_lossy(&answer));
    assert_eq!(xpath(&answer, "//sos:orderId | //sos:order/sos:id"), order);
    Some(Told { order, has_succeeded: xpath(&answer, "//sos:order/sos:status") == "succeeded" })
}
