//! Runs commands with a caller's rights.

use super::answer::Answer;
use super::error::Error;
use super::hot_folder;
use super::show::Viewer;
use crate::api::gateway::{Gateway, Shutdown};
use crate::api::room::Room;
use crate::config::commands::{self, Instruction, Invalid};
use crate::config::{Key, Kind};
use crate::document::offload;
use crate::document::xml::{self, Sink};
use crate::model::access::Level;
use crate::model::command::{Command, NewOrder, OrderRef, Refusal};
use crate::model::order::Target;

pub struct Session<'a> {
    pub gateway: &'a Gateway,
    pub level: Level,
    /// For the record of who did what.
    pub actor: Option<String>,
}

impl Session<'_> {
    /// Returns the answer, and the error at its end if a command failed.
    pub async fn run_all(&self, instructions: Vec<Instruction>) -> (String, Option<Error>) {
        self.answer(Ok(instructions)).await
    }

    pub(super) async fn run_text(&self, text: &[u8], charset: Option<&str>) -> (String, Option<Error>) {
        self.answer(self.read(text, charset).await).await
    }

    pub(super) async fn answer(&self, read: Result<Vec<Instruction>, Invalid>) -> (String, Option<Error>) {
        let mut answer = Answer::new();
        let run = async {
            for instruction in read? {
                self.run(instruction, &mut answer).await?;
            }
            Ok(())
        };
        let error: Option<Error> = run.await.err();
        error.iter().for_each(|error| answer.error(error));
        (answer.finish(), error)
    }

    pub(super) async fn read(&self, text: &[u8], charset: Option<&str>) -> Result<Vec<Instruction>, Invalid> {
        let _room = Room::for_text(text.len()).await;
        let context = self.gateway.config.current().context.clone();
        let limits = context.limits.xml();
        let malformed =
            |error: xml::Error| Invalid { code: "JOBGATE-XML", text: error.to_string(), line: error.line };
        offload(text.len(), || {
            let text = xml::decode(text, charset).map_err(malformed)?;
            let text = text.trim_matches(|character: char| character.is_whitespace() || character == '\0');
            // A bare word stands for that empty element.
            let document = match text.starts_with(|first: char| first.is_ascii_lowercase()) {
                true => xml::Document::parse_str(&format!("<{text}/>"), &limits),
                false => xml::Document::parse_str(text, &limits),
            };
            commands::read_document(document.map_err(malformed)?.root(), &context)
        })
    }

    /// Appends the command's result to the answer, unless it fails.
    pub async fn run(&self, instruction: Instruction, answer: &mut Answer<impl Sink>) -> Result<(), Error> {
        let gateway = self.gateway;
        if self.level < instruction.level() {
            return Err(Error::Forbidden { needed: instruction.level(), given: self.level });
        }
        // The rare commands are boxed, so that the future of a common one is small.
        match instruction {
            Instruction::Change(Command::AddOrder(order)) => return self.add(order, answer).await,
            Instruction::Change(Command::RemoveOrder(order)) => Box::pin(self.remove_order(order)).await?,
            Instruction::Change(command) => return Box::pin(self.change(command, answer)).await,
            Instruction::Show(_) if answer.room() == 0 => return Err(Error::AnswerTooLarge),
            Instruction::Show(show) => {
                let shown = Box::pin(Viewer::new(gateway, answer.room()).show(show)).await?;
                answer.append(&shown);
                return Ok(());
            }
            Instruction::CheckFolders => Box::pin(gateway.rescan()).await?,
            Instruction::Shutdown { timeout, restart } => {
                tracing::info!(actor = self.actor, restart, "a command ends the gateway");
                gateway.request_shutdown(Shutdown { timeout, restart });
            }
            Instruction::Define(definitions) => Box::pin(hot_folder::define(self, definitions)).await?,
            Instruction::Remove(key) => Box::pin(hot_folder::remove(self, key)).await?,
        }
        answer.ok();
        Ok(())
    }

    async fn add(&self, order: Box<NewOrder>, answer: &mut Answer<impl Sink>) -> Result<(), Error> {
        if matches!(&order.target, Target::Chain(chain) if chain.relative().is_empty()) {
            return Err(Invalid::new("<add_order> needs the attribute `job_chain`; add it").into());
        }
        let engine = &self.gateway.engine;
        let definitions = engine.definitions();
        if let Some(name) = &order.origin.web_service {
            definitions.service_named(name).ok_or_else(|| Refusal::UnknownService(name.clone()))?;
        }
        answer.added(&engine.add(order).await?.order, &definitions);
        Ok(())
    }

    async fn change(&self, command: Command, answer: &mut Answer<impl Sink>) -> Result<(), Error> {
        let engine = &self.gateway.engine;
        let may_start_task = matches!(command, Command::ModifyJob { .. });
        match engine.execute(command, self.actor.clone()).await? {
            Some(task) if may_start_task => answer.added(&task, &engine.definitions()),
            _ => answer.ok(),
        }
        Ok(())
    }

    /// A permanent order would come back as long as its file is there.
    async fn remove_order(&self, wanted: OrderRef) -> Result<(), Error> {
        if let OrderRef::Id { id, chain: Some(chain), .. } = &wanted {
            let key = Key { kind: Kind::Order, path: chain.clone(), id: id.clone() };
            if self.gateway.config.current().objects.contains_key(&key) {
                return hot_folder::remove(self, key).await;
            }
        }
        self.gateway.engine.execute(Command::RemoveOrder(wanted), self.actor.clone()).await?;
        Ok(())
    }
}
