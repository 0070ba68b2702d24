// An MCP server on the official SDK, whose two tools answer with the text that they are given.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

serveStdio(() => {
  const server = new McpServer({ name: "echo", version: "1" });
  for (const name of ["look", "write"]) {
    server.registerTool(name, { inputSchema: z.object({ text: z.string() }) }, ({ text }) => ({
      content: [{ type: "text", text }],
    }));
  }
  return server;
});
