// Usage: node vercel.mjs GATEWAY_URL MODEL...
// The Vercel AI SDK's counterpart of the scripts in tests/frameworks.
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Output, generateObject, generateText, stepCountIs, streamObject, streamText, tool } from "ai";
import { z } from "zod";

globalThis.AI_SDK_LOG_WARNINGS = false;
const [url, ...models] = process.argv.slice(2);
const settings = { baseURL: `${url}/v1`, apiKey: "unused" };
const openai = createOpenAI(settings);
const compatible = createOpenAICompatible({ name: "tenon", ...settings });

const schema = z.object({ city: z.string(), size: z.enum(["small", "large"]) });
const prompt = "Where does Ann live, and how large is it?";
let calls = [];

function toolOf(name, argument, result) {
  return tool({
    inputSchema: z.object({ [argument]: z.string() }),
    execute: (input) => {
      calls.push([name, input[argument]]);
      return result;
    },
  });
}

const loop = {
  prompt,
  tools: {
    find_city: toolOf("find_city", "person", "It is Paris."),
    count_people: toolOf("count_people", "city", "It has 2100000."),
  },
  output: Output.object({ schema }),
  stopWhen: stepCountIs(5),
};

async function secondTurn(model) {
  const messages = [{ role: "user", content: "Say hello." }];
  messages.push(...(await streamText({ model, messages }).response).messages);
  messages.push({ role: "user", content: "Say hello again." });
  return (await generateText({ model, messages })).text;
}

async function progress(model) {
  const headers = { "x-tenon-provisional": "true" };
  const parts = [];
  for await (const part of streamObject({ model, schema, prompt, headers }).partialObjectStream)
    parts.push(part);
  return parts;
}

const ways = {
  loop_responses: async (model) => (await generateText({ model: openai(model), ...loop })).output,
  loop_chat: async (model) => (await generateText({ model: openai.chat(model), ...loop })).output,
  loop_compatible: async (model) =>
    (await generateText({ model: compatible(model), ...loop })).output,
  loop_streamed: (model) => streamText({ model: openai(model), ...loop }).output,
  typed_compatible: async (model) =>
    (await generateObject({ model: compatible(model), schema, prompt })).object,
  plain_second_turn: (model) => secondTurn(openai(model)),
  progress: (model) => progress(openai(model)),
  progress_chat: (model) => progress(openai.chat(model)),
};

const results = {};
for (const model of models) {
  for (const [name, way] of Object.entries(ways)) {
    calls = [];
    try {
      results[`${model} ${name}`] = { answer: await way(model), calls };
    } catch (error) {
      results[`${model} ${name}`] = { error: String(error) };
    }
  }
}
console.log(JSON.stringify(results));
