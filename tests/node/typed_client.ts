// A right use of the client that openapi-typescript generates, as ./api.d.ts, from /openapi.json.
import createClient from "openapi-fetch";

import type { paths } from "./api.js";

export async function describePlace(baseUrl: string, key: string): Promise<string> {
  const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
  await client.POST("/v1/contracts/{name}/run", {
    params: { path: { name: "place" } },
    body: { input: "To Paris.", vars: { who: "Bob", extra: [1] } },
  });
  const { data, error } = await client.POST("/v1/contracts/place/run", {
    body: { input: "To Paris.", vars: { who: "Ann" } },
  });
  if (error) return error.error.code;
  if (data.status !== "ok") return data.errors[0].message;
  const place = data.parsed_output;
  const size: "small" | "large" = place.size;
  const zip: string | null = place.address.zip;
  return `${place.city.toUpperCase()} ${size} ${zip}`;
}
