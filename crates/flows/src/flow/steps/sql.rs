//! The step that runs a statement. A message gives it parameters, and never text.

use std::sync::Arc;

use mqi::MESSAGE_BYTES_MAX;
use serde_json::Value;

use super::Outline;
use crate::{
    database::{Database, DatabaseError, Parameter, Session},
    file::{Item, Table},
    flow::{fault::Fault, instance::Instance, passage::Passage, template::Template},
    http::BODY_BYTES_DEFAULT,
};

/// These would take a statement's work out of the flow's hands.
const TRANSACTION_WORDS: [&str; 9] =
    ["begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release", "prepare"];

pub(super) struct Statement {
    database: Arc<Database>,
    text: String,
    parameters: Vec<Template>,
    into: Option<Outlet>,
}

/// Where the rows go.
#[derive(Clone, Copy)]
enum Outlet {
    /// As a JSON array of objects.
    Body,
    /// Each column of the first row.
    Properties,
}

impl Statement {
    pub(super) fn read(item: Item<'_>, step: Table<'_>, outline: &mut Outline) -> Option<Self> {
        let database = step.get("database").database();
        let parameters: Vec<_> =
            step.get("parameters").list().into_iter().map(Template::read).collect();
        let into =
            step.get("into").choice(&[("body", Outlet::Body), ("properties", Outlet::Properties)]);
        let bytes_max =
            step.get("maximum_size").integer(0..=MESSAGE_BYTES_MAX).unwrap_or(BODY_BYTES_DEFAULT);
        let mut text = item.text()?.trim().trim_end_matches(';').to_owned();
        if ["{body", "{property.", "{header.", "{request."].iter().any(|start| text.contains(start))
        {
            item.error(
                "cannot hold a placeholder. Write $1, and list the placeholder in parameters",
            );
        }
        let first = text.split(|it: char| !it.is_alphabetic()).next().unwrap_or_default();
        if TRANSACTION_WORDS.contains(&first.to_ascii_lowercase().as_str()) {
            item.error("cannot begin or end a transaction. That is the flow's to do");
        }
        if into.is_some() {
            // The server writes every type as JSON, and withholds a result that is too long.
            text = format!(
                "WITH flow_rows AS ({text}\n) SELECT CASE WHEN octet_length(json) <= {bytes_max} THEN json END FROM \
                 (SELECT coalesce(json_agg(flow_rows), '[]')::text AS json FROM flow_rows) AS flow_result"
            );
        }
        let database = database?;
        outline.databases.insert(database.name.clone(), Arc::clone(&database));
        Some(Self {
            database,
            text,
            parameters: parameters.into_iter().collect::<Option<_>>()?,
            into,
        })
    }

    pub(super) async fn perform(
        &self,
        instance: &mut Instance,
        passage: &mut Passage,
    ) -> Result<(), Fault> {
        let parameters =
            self.parameters.iter().map(|it| it.render_parameter(passage).map(Parameter));
        let parameters = parameters.collect::<Result<Vec<_>, _>>()?;
        // A statement that fails spoils its whole transaction, unless that can go back to before it.
        let is_guarded = instance.flow.is_transactional && instance.catches > 0;
        let session = instance.unit.session(&self.database).await?;
        let outcome = match is_guarded {
            true => self.run_guarded(session, &parameters).await,
            false => Ok(self.run(session, &parameters).await),
        };
        let rows =
            outcome.map_err(Fault::from).inspect_err(|fault| instance.unit.doom(fault))??;
        let Some(into) = self.into else { return Ok(()) };
        let rows = rows.ok_or("the rows are longer than maximum_size")?;
        match into {
            Outlet::Body => {
                passage.set_body(rows.into(), true);
                passage.content_type = Some("application/json".into());
                Ok(())
            }
            Outlet::Properties => set_properties(&rows, passage),
        }
    }

    async fn run(
        &self,
        session: &mut Session,
        parameters: &[Parameter],
    ) -> Result<Option<String>, DatabaseError> {
        if self.into.is_none() {
            return session.execute(&self.text, parameters).await.map(|()| None);
        }
        let rows = session.query(&self.text, parameters).await?;
        Ok(rows.first().and_then(|row| row.try_get(0).ok()))
    }

    /// After the outer error, the transaction is past saving.
    async fn run_guarded(
        &self,
        session: &mut Session,
        parameters: &[Parameter],
    ) -> Result<Result<Option<String>, DatabaseError>, DatabaseError> {
        session.command("SAVEPOINT step").await?;
        let outcome = self.run(session, parameters).await;
        match &outcome {
            Ok(_) => session.command("RELEASE step").await?,
            Err(error) if error.is_outage => return Err(error.clone()),
            Err(_) => session.command("ROLLBACK TO step").await?,
        }
        Ok(outcome)
    }
}

fn set_properties(rows: &str, passage: &mut Passage) -> Result<(), Fault> {
    let rows: Vec<serde_json::Map<_, _>> =
        serde_json::from_str(rows).map_err(|error| error.to_string())?;
    let message = &mut passage.message;
    for (name, value) in rows.into_iter().next().ok_or("the statement gave no row")? {
        match (value.as_i64(), value.as_f64(), value) {
            (Some(number), ..) => message.set_property(&name, number)?,
            (_, Some(number), _) => message.set_property(&name, number)?,
            (.., Value::Null) => message.remove_property(&name),
            (.., Value::Bool(truth)) => message.set_property(&name, truth)?,
            (.., Value::String(text)) => message.set_property(&name, text)?,
            (.., other) => message.set_property(&name, other.to_string())?,
        }
    }
    Ok(())
}
