//! The step that calls an HTTP service.

use std::time::Duration;

use http_body_util::Full;
use hyper::{
    Method, Request,
    header::{
        AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderName, HeaderValue,
        TRANSFER_ENCODING,
    },
};
use mqi::MESSAGE_BYTES_MAX;
use tokio::time::timeout;
use url::{Position, Url};

use super::Outline;
use crate::{
    file::{Item, Table},
    flow::{
        address::AllowedHosts,
        fault::Fault,
        passage::Passage,
        template::{Escape, Template},
    },
    http::{BODY_BYTES_DEFAULT, Client, Credentials, is_loopback},
    runner::Job,
};

pub(super) struct HttpCall {
    url: Template,
    /// Present if a message has a part in the host.
    allowed: Option<AllowedHosts>,
    method: Method,
    headers: Vec<(HeaderName, Template)>,
    credentials: Option<Credentials>,
    timeout: Duration,
    body_bytes_max: usize,
    keeps_body: bool,
    client: Client,
}

impl HttpCall {
    pub(super) fn read(item: Item<'_>, step: Table<'_>, outline: &Outline) -> Option<Self> {
        let method = step.get("method").parse(|name| name.to_ascii_uppercase().parse());
        let headers = step.get("headers").table().map(|table| table.entries()).unwrap_or_default();
        let headers = headers.into_iter().filter_map(|(name, value)| match name.parse() {
            Ok(name) if [HOST, CONTENT_LENGTH, TRANSFER_ENCODING].contains(&name) => {
                value.refuse("is set by the step")
            }
            Ok(AUTHORIZATION) => value.refuse(
                "would be a secret in the file. Use token_alias, or user and password_alias",
            ),
            Ok(name) => Some((name, Template::read_checked(value, header_value)?)),
            Err(_) => value.refuse("is not the name of a header"),
        });
        let mut call = Self {
            allowed: None,
            method: method.unwrap_or(Method::POST),
            headers: headers.collect(),
            credentials: Credentials::read(step),
            timeout: step
                .get("timeout")
                .seconds(0.01..=86_400.0)
                .unwrap_or(Duration::from_secs(60)),
            body_bytes_max: step
                .get("maximum_size")
                .integer(0..=MESSAGE_BYTES_MAX)
                .unwrap_or(BODY_BYTES_DEFAULT),
            keeps_body: step.get("keep_body").flag().unwrap_or(false),
            client: Client::new(step.get("trust_store").path(), step.get("key_store").path()),
            url: item.parse(Template::parse)?,
        };
        let sample = item.parse(|_| parse_url(&call.url.sample("1")))?;
        let Some((_, authority)) = call.url.prefix().split_once("://") else {
            return item.refuse("must begin with http:// or https://");
        };
        if call.url.departs_from(Escape::Url) {
            item.error("may have no escape but :url");
        }
        if call.url.literal().is_none()
            && !authority.trim_start_matches(['/', '\\']).contains(['/', '?'])
        {
            outline.allowed.require(item);
            call.allowed = Some(outline.allowed.clone());
        }
        if call.credentials.is_some()
            && sample.scheme() == "http"
            && !sample.host_str().is_some_and(is_loopback)
        {
            item.error("would send a password to another host in clear. Use https");
        }
        Some(call)
    }

    pub(super) async fn perform(&self, job: &Job, passage: &mut Passage) -> Result<(), Fault> {
        let url = parse_url(&self.url.render_for(Escape::Url, passage)?)?;
        if let Some(allowed) = &self.allowed {
            let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
            let usual = if url.scheme() == "https" { 443 } else { 80 };
            allowed.check(host, url.port().unwrap_or(usual), usual)?;
        }
        let request = self.request(&url, job, passage)?;
        // The query is left out, since it may hold a key.
        let failed = |cause: String| {
            Fault::from(format!("{} {}: {cause}", self.method, &url[..Position::AfterPath]))
        };
        passage.status = None;
        let response = timeout(self.timeout, self.client.send(&url, request, self.body_bytes_max))
            .await
            .map_err(|_| {
                failed(format!("no response came in {} seconds", self.timeout.as_secs_f64()))
            })?
            .map_err(|error| failed(error.to_string()))?;
        let (head, body) = response.into_parts();
        passage.status = Some(head.status);
        if !head.status.is_success() {
            return Err(failed(format!("the status is {}", head.status)));
        }
        if !self.keeps_body {
            passage.set_http_body(&head.headers, body);
        }
        Ok(())
    }

    fn request(
        &self,
        url: &Url,
        job: &Job,
        passage: &Passage,
    ) -> Result<Request<Full<bytes::Bytes>>, Fault> {
        let has_body = ![Method::GET, Method::HEAD].contains(&self.method);
        let body = if has_body { passage.body()? } else { bytes::Bytes::new() };
        let mut request = Request::new(Full::new(body.clone()));
        *request.method_mut() = self.method.clone();
        let target = url[Position::BeforePath..Position::AfterQuery].parse();
        *request.uri_mut() = target.map_err(|error| format!("the URL cannot be sent: {error}"))?;
        let headers = request.headers_mut();
        headers.insert(HOST, header_value(&url[Position::BeforeHost..Position::AfterPort])?);
        if has_body {
            headers.insert(CONTENT_LENGTH, body.len().into());
            headers.insert(CONTENT_TYPE, header_value(passage.media_type())?);
        }
        for (name, template) in &self.headers {
            headers.insert(
                name,
                header_value(&template.render(passage)?).map_err(|it| format!("{name}: {it}"))?,
            );
        }
        if let Some(credentials) = &self.credentials {
            let proof = credentials.proof(&job.services.passwords)?;
            headers
                .insert(AUTHORIZATION, header_value(&format!("{} {proof}", credentials.scheme()))?);
        }
        Ok(request)
    }
}

fn header_value(text: &str) -> Result<HeaderValue, String> {
    HeaderValue::from_bytes(text.as_bytes())
        .map_err(|_| "a header cannot hold a control character".into())
}

fn parse_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|error| format!("it is not a URL: {error}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err("it must begin with http:// or https://".into());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("it holds a login. Use user and password_alias".into());
    }
    Ok(url)
}
