//! The MCP server, over standard input and output. All of the crate's async code is here.

use std::sync::Arc;

use forge_agent::Cancel;
use forge_core::Diagnostic;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use crate::guide::Guide;
use crate::tools::{self, Arguments, Tool};
use crate::{Host, Result, Workplace, page};

const INSTRUCTIONS: &str = "Forge's code graph, gates, plans, run status and memory for this repository, and guided \
    workflows. Start a workflow only when the user asks for Forge by name. A long answer has `paging.next_page`.";

#[derive(Clone)]
struct Server {
    workplace: Arc<Workplace>,
    host: Arc<dyn Host>,
    tools: Arc<[Tool]>,
    cancel: Cancel,
}

/// Serves one client until it leaves or `cancel` is set. A check that is running is then stopped.
pub fn serve(workplace: Workplace, host: impl Host, cancel: &Cancel) -> Result<()> {
    let broken = |error: &dyn std::fmt::Display| {
        Diagnostic::error(format!("the MCP server has stopped: {error}"))
            .hint("an MCP client starts this command; `forge install` sets that up")
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| broken(&error))?;
    let (calls, ended) = (cancel.child(), Arc::new(tokio::sync::Notify::new()));
    let bell = Arc::clone(&ended);
    let _listening = calls.listen(move || bell.notify_one());
    let (workplace, tools) = (Arc::new(workplace), tools::all().into());
    let server = Server { workplace, host: Arc::new(host), tools, cancel: calls.clone() };
    let session = async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| broken(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(broken(&error)),
        }
    };
    let served = runtime.block_on(async {
        tokio::select! {
            served = session => served,
            () = ended.notified() => Ok(()),
        }
    });
    calls.cancel();
    // Long enough for a check to be killed. A read of standard input would never end.
    runtime.shutdown_timeout(std::time::Duration::from_secs(3));
    served
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("forge", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = self.tools.iter().map(|tool| {
            let hints = ToolAnnotations::new()
                .read_only(tool.is_read_only)
                .destructive(false)
                .open_world(false);
            rmcp::model::Tool::new(tool.name, tool.description, tool.schema.clone())
                .with_annotations(hints)
        });
        Ok(ListToolsResult::with_all_items(listed.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params("there is no such tool", None);
        let tool =
            self.tools.iter().position(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let (server, cancel) = (self.clone(), self.cancel.child());
        let switch = cancel.clone();
        let watcher = tokio::spawn(async move {
            context.ct.cancelled().await;
            switch.cancel();
        });
        let mut arguments = request.arguments.unwrap_or_default();
        // Models fill in what they have no use for. An empty answer is refused as such.
        arguments.retain(|key, value| key == "answer" || *value != "");
        let result =
            tokio::task::spawn_blocking(move || server.call(tool, arguments, &cancel)).await;
        watcher.abort();
        result
            .map(Into::into)
            .map_err(|_| ErrorData::internal_error("this is a defect in Forge", None))
    }
}

impl Server {
    fn call(&self, tool: usize, arguments: Arguments, cancel: &Cancel) -> CallToolResult {
        let redactor = &self.host.redactor();
        let guide = Guide { workplace: &self.workplace, host: &*self.host, redactor, cancel };
        match (self.tools[tool].call)(&guide, arguments) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(faults) => {
                let mut refusal = json!({"ok": false, "errors": faults});
                redactor.redact_json(&mut refusal);
                let mut refusal = page::page(refusal, 1).unwrap_or_default();
                refusal.as_object_mut().map(|fields| fields.remove("paging"));
                CallToolResult::error(vec![ContentBlock::text(refusal.to_string())])
            }
        }
    }
}
