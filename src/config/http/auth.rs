//! `<auth>`: how a call proves who makes it.

use super::request;
use crate::config::{Code, Element};
use crate::model::http::{Auth, ClientCredentials};

type Reader = fn(&Element<'_>) -> Option<Auth>;

/// Each type, with the attribute that implies it.
const TYPES: [(&str, &str, Reader); 3] =
    [("oauth2", "token_url", oauth2), ("bearer", "token", bearer), ("basic", "user", basic)];

pub fn read(element: &Element<'_>) -> Option<Auth> {
    if element.has("type") {
        return element.choice("type", &TYPES.map(|(name, _, read)| (name, read)))?(element);
    }
    let implied = TYPES.iter().find(|(_, attribute, _)| element.node().attribute(attribute).is_some());
    if implied.is_none() {
        element.error(Code::Syntax, "<auth> needs the attribute `type`; use `basic`, `bearer` or `oauth2`");
    }
    implied.and_then(|(_, _, read)| read(element))
}

fn basic(element: &Element<'_>) -> Option<Auth> {
    let password = element.secret_template("password").unwrap_or_default();
    Some(Auth::Basic { user: element.need("user", Element::template)?, password })
}

fn bearer(element: &Element<'_>) -> Option<Auth> {
    element.need("token", Element::secret_template).map(Auth::Bearer)
}

fn oauth2(element: &Element<'_>) -> Option<Auth> {
    let field = |name| Some((name, element.template(name)?));
    let fields = ["scope", "audience", "resource"].into_iter().filter_map(field).collect();
    let in_body = element.choice("credentials", &[("header", false), ("body", true)]).unwrap_or(false);
    let token_url = element.need("token_url", request::url);
    let client_id = element.need("client_id", Element::template);
    let client_secret = element.need("client_secret", Element::secret_template)?;
    let credentials =
        ClientCredentials { token_url: token_url?, client_id: client_id?, client_secret, in_body, fields };
    Some(Auth::OAuth2(Box::new(credentials)))
}
