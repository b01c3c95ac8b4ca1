// What a screen shows while there is no traffic.
import { get } from "./api.js";
import { el } from "./dom.js";
import { copyable, shellWord } from "./widgets.js";

/**
 * A body for a contract's route, with the variables that its prompt needs.
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function runBody(path, signal) {
  const { paths, components } = await get("openapi.json", { signal });
  const name = paths[`/${path}`]?.post.requestBody.content["application/json"].schema.$ref.split("/").pop();
  /** @type {string[] | undefined} */
  const variables = components.schemas[name]?.properties?.vars?.required;
  return { input: "Your text here", vars: variables && Object.fromEntries(variables.map((each) => [each, "value"])) };
}

/** @param {import("./router.js").Screen} screen */
async function nextStep({ session, signal }) {
  if (!session.serves) {
    return [
      el("p", {}, "Requests that you make on this machine appear here. To make one:"),
      copyable("tenon init first.yaml\necho 'I was charged twice.' | tenon run first.yaml --model PROVIDER/MODEL"),
    ];
  }
  if (session.key?.reviewer) return [el("p", {}, "Requests appear here once an application sends them.")];
  /** @type {{data: {id: string, alias?: boolean}[]}} */
  const { data } = await get("v1/models", { signal });
  const contract = data.find((model) => !model.alias);
  const schema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
  const direct = {
    model: data[0]?.id ?? "PROVIDER/MODEL",
    messages: [{ role: "user", content: "She flew to Paris." }],
    response_format: { type: "json_schema", json_schema: { name: "place", schema } },
  };
  const path = contract ? `v1/contracts/${encodeURIComponent(contract.id).replace("%40", "@")}/run` : "v1/chat/completions";
  const lines = [
    `curl ${shellWord(new URL(path, location.origin + location.pathname).href)}`,
    session.key && `-H "Authorization: Bearer $TENON_KEY"`,
    "-H 'Content-Type: application/json'",
    `-d ${shellWord(JSON.stringify(contract ? await runBody(path, signal) : direct))}`,
  ];
  return [
    el("p", {}, session.key ? "Put an application's key in TENON_KEY, and send one:" : "Send one, and it appears here:"),
    copyable(lines.filter(Boolean).join(" \\\n  ")),
  ];
}

/**
 * A card with a request to copy.
 * @param {import("./router.js").Screen} screen
 */
export async function firstRequest(screen) {
  return el("section", { class: "card blank" }, el("h2", {}, "No requests yet"), await nextStep(screen));
}
