//! What each request is answered with. The routes are the page's own, and no promise to others.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddrV4;
use std::sync::Arc;

use forge_core::{Diagnostic, PhaseId};
use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::stream::Stream;
use super::{LONGEST_BODY, MOST_STREAMS, PATIENCE, Site, guard};
use crate::dossier::Dossier;
use crate::overview::Overview;
use crate::{Panel, Result, page};

/// How much of each log is sent.
const SERVED_LOG: u64 = 256 << 10;

type Answer = Response<Either<Full<Bytes>, Stream>>;
type Refusal = (StatusCode, Diagnostic);

struct Query(HashMap<String, String>);

#[derive(Deserialize)]
struct Confirmation {
    confirmation: String,
}

pub(super) async fn answer(
    site: Arc<Site>,
    request: Request<Incoming>,
    client: SocketAddrV4,
) -> Result<Answer, Infallible> {
    let is_page = request.uri().path() == "/";
    let mut answer =
        route(Arc::clone(&site), request, client).await.unwrap_or_else(|(status, error)| {
            let mut answer = match is_page {
                true => whole("text/plain; charset=utf-8", error.to_string()),
                false => whole(
                    "application/json",
                    site.panel.shown(&json!({"error": error})).to_string(),
                ),
            };
            *answer.status_mut() = status;
            answer
        });
    guard::restrict(answer.headers_mut());
    Ok(answer)
}

async fn route(
    site: Arc<Site>,
    request: Request<Incoming>,
    client: SocketAddrV4,
) -> Result<Answer, Refusal> {
    let (head, body) = request.into_parts();
    let query = Query::parse(head.uri.query().unwrap_or_default());
    site.guard.admit(&head.headers, query.get("token").filter(|_| head.method == Method::GET))?;
    let view = match (&head.method, head.uri.path()) {
        (&Method::GET, "/") => return Ok(whole("text/html; charset=utf-8", page::served())),
        (&Method::GET, "/api/events") => {
            let full = || {
                refusal(
                    StatusCode::TOO_MANY_REQUESTS,
                    format!("{MOST_STREAMS} pages are following the run already"),
                )
            };
            return Ok(typed(
                "text/event-stream",
                Either::Right(Stream::open(site).ok_or_else(full)?),
            ));
        }
        (&Method::GET, "/api/overview") => overview,
        (&Method::GET, "/api/task") => dossier,
        (&Method::GET, "/api/map") => map,
        (&Method::POST, "/api/preview") => {
            let wish = read(body).await?;
            return worked(StatusCode::CONFLICT, move || {
                site.offers.preview(&site.panel, wish, client)
            })
            .await;
        }
        (&Method::POST, "/api/confirm") => {
            let Confirmation { confirmation } = read(body).await?;
            return worked(StatusCode::CONFLICT, move || {
                site.offers.confirm(&site.panel, &confirmation, client)
            })
            .await;
        }
        _ => return Err(refusal(StatusCode::NOT_FOUND, "there is nothing here")),
    };
    worked(StatusCode::NOT_FOUND, move || view(&site.panel, &query)).await
}

fn overview(panel: &Panel, query: &Query) -> Result<Value> {
    Ok(panel.shown(&Overview::of(panel, &panel.scene(query.phase()?.as_ref())?)))
}

fn dossier(panel: &Panel, query: &Query) -> Result<Value> {
    let scene = panel.scene(query.phase()?.as_ref())?;
    let task = scene.task(query.get("task").unwrap_or_default())?;
    let number =
        query.get("attempt").and_then(|it| it.parse().ok()).unwrap_or(task.attempt_number());
    let plan = scene.plan(&panel.catalog(&scene), task);
    Ok(panel.shown(&Dossier::of(panel, task, plan.as_ref(), number, SERVED_LOG)))
}

/// The map and a task's reach come together, since the one numbers the files of the other.
fn map(panel: &Panel, query: &Query) -> Result<Value> {
    let scene = panel.scene(query.phase()?.as_ref())?;
    let (map, task) = (
        panel.maps.of(panel, &scene.state)?,
        query.get("task").map(|id| scene.task(id)).transpose()?,
    );
    let reach = task.map(|task| map.reach(task, scene.plan(&panel.catalog(&scene), task).as_ref()));
    Ok(panel.shown(&json!({"outline": map.outline(), "reach": reach})))
}

async fn read<T: DeserializeOwned>(body: Incoming) -> Result<T, Refusal> {
    let too_long = || {
        refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the text is over {} KiB", LONGEST_BODY >> 10),
        )
    };
    if body.size_hint().lower() > LONGEST_BODY as u64 {
        return Err(too_long());
    }
    let bytes = tokio::time::timeout(PATIENCE, Limited::new(body, LONGEST_BODY).collect()).await;
    let bytes =
        bytes.map_err(|_| refusal(StatusCode::REQUEST_TIMEOUT, "the request never ended"))?;
    serde_json::from_slice(&bytes.map_err(|_| too_long())?.to_bytes()).map_err(|error| {
        refusal(StatusCode::BAD_REQUEST, format!("the request cannot be read: {error}"))
    })
}

async fn worked(
    failure: StatusCode,
    work: impl FnOnce() -> Result<Value> + Send + 'static,
) -> Result<Answer, Refusal> {
    let done = tokio::task::spawn_blocking(move || work().map(|json| json.to_string())).await;
    let done = done.map_err(|_| {
        refusal(StatusCode::INTERNAL_SERVER_ERROR, "this is a defect in Forge, so please report it")
    })?;
    done.map(|json| whole("application/json", json)).map_err(|error| (failure, error))
}

fn refusal(status: StatusCode, why: impl Into<String>) -> Refusal {
    (status, Diagnostic::error(why))
}

fn whole(kind: &'static str, text: String) -> Answer {
    typed(kind, Either::Left(text.into()))
}

fn typed(kind: &'static str, body: Either<Full<Bytes>, Stream>) -> Answer {
    let mut answer = Response::new(body);
    answer.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    answer
}

impl Query {
    fn parse(text: &str) -> Self {
        let decoded =
            |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pairs = text.split('&').filter_map(|pair| pair.split_once('='));
        Self(pairs.map(|(key, value)| (decoded(key), decoded(value))).collect())
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn phase(&self) -> Result<Option<PhaseId>> {
        let parsed = self.get("phase").map(str::parse).transpose();
        parsed.map_err(|_| {
            Diagnostic::error("that is no phase").hint("a phase is a number, such as 3")
        })
    }
}
