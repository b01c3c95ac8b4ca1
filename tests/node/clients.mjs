// Usage: node clients.mjs BASE_URL MODEL...
// Asks through each way that the SDKs offer, and prints {"MODEL WAY": the answer, or {error}}.
import { createOpenAI } from "@ai-sdk/openai";
import { Output, generateObject, generateText, streamObject } from "ai";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodTextFormat } from "openai/helpers/zod";
import { z } from "zod";

const [baseURL, ...models] = process.argv.slice(2);
const openai = new OpenAI({ baseURL, apiKey: "unused" });
const vercel = createOpenAI({ baseURL, apiKey: "unused" });

const schema = z.object({ city: z.string().min(1).max(20), size: z.enum(["small", "large"]) });
const prompt = "She flew to Paris. Name the city and its size.";
const messages = [{ role: "user", content: prompt }];
const chat = { messages, response_format: zodResponseFormat(schema, "place") };
const responses = { input: prompt, text: { format: zodTextFormat(schema, "place") } };
const tool = {
  messages,
  tools: [zodFunction({ name: "place", parameters: schema })],
  tool_choice: { type: "function", function: { name: "place" } },
};

const message = (completion) => completion.choices[0].message;
const argumentsOf = (completion) => message(completion).tool_calls[0].function.parsed_arguments;

async function streamed(model) {
  const result = streamObject({ model, schema, prompt, onError: () => {} });
  for await (const part of result.fullStream) if (part.type === "error") throw part.error;
  return result.object;
}

const ways = {
  chat: async (model) => message(await openai.chat.completions.parse({ model, ...chat })).parsed,
  chatStream: async (model) =>
    message(await openai.chat.completions.stream({ model, ...chat }).finalChatCompletion()).parsed,
  tool: async (model) => argumentsOf(await openai.chat.completions.parse({ model, ...tool })),
  toolStream: async (model) =>
    argumentsOf(await openai.chat.completions.stream({ model, ...tool }).finalChatCompletion()),
  responses: async (model) => (await openai.responses.parse({ model, ...responses })).output_parsed,
  responsesStream: async (model) =>
    (await openai.responses.stream({ model, ...responses }).finalResponse()).output_parsed,
  vercel: async (model) =>
    (await generateText({ model: vercel(model), output: Output.object({ schema }), prompt })).output,
  vercelChat: async (model) =>
    (await generateObject({ model: vercel.chat(model), schema, prompt })).object,
  vercelStream: (model) => streamed(vercel(model)),
  vercelChatStream: (model) => streamed(vercel.chat(model)),
};

const wanted = process.env.WAYS?.split(",") ?? Object.keys(ways);
const answers = {};
for (const model of models) {
  for (const way of wanted) {
    answers[`${model} ${way}`] = await ways[way](model).catch((error) => ({
      error: error.status ?? error.statusCode ?? String(error),
    }));
  }
}
console.log(JSON.stringify(answers));
