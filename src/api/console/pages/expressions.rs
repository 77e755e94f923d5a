//! Tries an expression on a document, as a step would.

use askama::Template;

use crate::api::console::excerpt::Excerpt;
use crate::api::console::page::Page;
use crate::api::console::text::count;
use crate::api::console::view::View;
use crate::api::operations::require;
use crate::api::rejection::Rejection;
use crate::document::query::{Input, Language, Query};
use crate::document::{Sandbox, leave_reactor};
use crate::model::access::Level;
use crate::model::http::RESPONSE_REPORT;
use crate::model::path::ObjectPath;

const SAMPLE: &str = r#"{"items": [{"sku": "A-1", "count": 2}, {"sku": "B-7", "count": 1}]}"#;

#[derive(Default, Template)]
#[template(path = "expressions.html")]
struct Form {
    languages: Vec<&'static str>,
    language: String,
    expression: String,
    namespaces: String,
    job: String,
    document: String,
    results: Vec<Excerpt>,
}

impl Form {
    fn page(self) -> Page {
        let mut page = Page::new("Expressions", "Expressions", self);
        page.subtitle = "Try what an extract, a split or a poller would find".to_owned();
        page
    }
}

fn allowed(view: &View<'_>) -> impl Iterator<Item = Language> {
    let allows_groovy = view.config.context.allow.groovy;
    Language::ALL.into_iter().filter(move |language| allows_groovy || *language != Language::Groovy)
}

pub fn show(view: &View<'_>) -> Result<Page, Rejection> {
    require(view.call, Level::All)?;
    let form = Form {
        languages: allowed(view).map(Language::name).collect(),
        expression: ".items[].sku".to_owned(),
        document: SAMPLE.to_owned(),
        ..Form::default()
    };
    Ok(form.page())
}

pub async fn evaluate(view: &View<'_>) -> Result<Page, Rejection> {
    require(view.call, Level::All)?;
    let [language, expression, namespaces, job, document] =
        view.fields(["language", "expression", "namespaces", "job", "document"]);
    let mut form = Form {
        languages: allowed(view).map(Language::name).collect(),
        language,
        expression,
        namespaces,
        job: job.trim().to_owned(),
        document,
        results: Vec::new(),
    };
    Ok(match run(view, &mut form).await {
        Ok(()) => form.page(),
        Err(rejection) => form.page().refusing(&rejection),
    })
}

async fn run(view: &View<'_>, form: &mut Form) -> Result<(), Rejection> {
    let input = input(view, form).await?;
    let query = compile(view, form)?;
    let bounds = view.definitions.settings.limits.bounds();
    let matches = query.matches(&input, bounds).await.map_err(mistake)?;
    let title =
        if matches.len() == 1 { "1 match".to_owned() } else { format!("{} matches", count(matches.len())) };
    let lines = leave_reactor(|| {
        // Freeing a large document takes as long as reading it.
        drop(input);
        Vec::from_iter(matches.into_iter().map(|found| query.quoted(found).into_text())).join("\n")
    });
    form.results.insert(0, Excerpt::plain(&title, lines.as_bytes()));
    Ok(())
}

async fn input(view: &View<'_>, form: &mut Form) -> Result<Input, Rejection> {
    if form.job.is_empty() {
        return Ok(Input::new(form.document.clone(), ""));
    }
    let response = view.engine.last_report(ObjectPath::new(&form.job), RESPONSE_REPORT.to_owned()).await?;
    let none =
        || format!("no recent step of `{}` has kept a response; set report=\"yes\" on its <http>", form.job);
    let response = response.ok_or_else(|| Rejection::not_found(none()))?;
    form.results.push(Excerpt::document("The job's last response", &response.bytes));
    Ok(response.to_input())
}

fn compile(view: &View<'_>, form: &Form) -> Result<Query, Rejection> {
    let language = allowed(view).find(|language| language.name() == form.language);
    let language = language.ok_or_else(|| mistake(format!("use one of {}", form.languages.join(", "))))?;
    let namespaces: Option<Vec<_>> =
        form.namespaces.split_whitespace().map(|pair| pair.split_once('=')).collect();
    let namespaces = namespaces.ok_or_else(|| mistake("write each prefix as PREFIX=URI"))?;
    leave_reactor(|| Query::compile_in(language, &form.expression, &namespaces, &Sandbox::default()))
        .map_err(mistake)
}

fn mistake(cause: impl ToString) -> Rejection {
    Rejection::bad_request(cause.to_string())
}
