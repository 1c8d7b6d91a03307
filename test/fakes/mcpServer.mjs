// An MCP server on the official SDK. Its answer includes a variable, which only the agents file can have set.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import * as z from 'zod';

const server = new McpServer({ name: 'notes', version: '1' });
server.registerTool('shout', { description: 'Shouts a word', inputSchema: { word: z.string() } }, ({ word }) => ({
  content: [{ type: 'text', text: `${word.toUpperCase()}${process.env.ENDING}` }],
}));
await server.connect(new StdioServerTransport());
