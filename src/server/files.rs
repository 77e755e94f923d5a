//! `<http_directory>`.

use std::path::Path;

use http::header::X_CONTENT_TYPE_OPTIONS;
use http::{Request, StatusCode, Uri};
use http_body_util::{BodyExt, Either};
use tower_http::services::ServeDir;

use crate::api::call::Call;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;

pub async fn serve(folder: &Path, call: Call) -> Reply {
    let reply = find(folder, call).await.filter(|reply| reply.status != StatusCode::NOT_FOUND);
    let reply = reply.unwrap_or_else(|| Rejection::not_found("there is no such file").to_text());
    reply.with_header(X_CONTENT_TYPE_OPTIONS, "nosniff")
}

async fn find(folder: &Path, call: Call) -> Option<Reply> {
    // That covers `..`, and such files as `.git` and `.env`.
    if call.path.contains("/.") {
        return None;
    }
    let path = call.uri.path();
    let Some(at) = path[1..].find('/') else {
        let redirect = Reply::empty(StatusCode::TEMPORARY_REDIRECT);
        return Some(redirect.with_header(http::header::LOCATION, format!("{}/", call.url())));
    };
    let (prefix, inside) = path.split_at(at + 1);
    let mut files = ServeDir::new(folder).redirect_path_prefix(prefix);
    let mut request =
        Request::builder().method(call.method).uri(Uri::try_from(inside).ok()?).body(()).ok()?;
    *request.headers_mut() = call.headers;
    let (head, body) = files.try_call(request).await.ok()?.into_parts();
    Some(Reply { status: head.status, headers: head.headers, body: Either::Right(body.boxed_unsync()) })
}
