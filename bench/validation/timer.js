// Ajv behind the arguments and the protocol of timer.c.
const fs = require("fs");
const readline = require("readline");
const Ajv = require("ajv/dist/2020");

const [schemaPath, documentsPath, parsed] = process.argv.slice(2);
const validate = new Ajv().compile(JSON.parse(fs.readFileSync(schemaPath)));
const lines = fs.readFileSync(documentsPath, "utf8").trimEnd().split("\n");
const documents = lines.map((line) => (parsed ? JSON.parse(line) : Buffer.from(line)));
const isValid = parsed ? validate : (bytes) => validate(JSON.parse(bytes.toString()));

readline.createInterface({ input: process.stdin }).on("line", (order) => {
  let valid = 0;
  const start = process.cpuUsage();
  for (let passes = Number(order); passes > 0; passes--)
    for (const document of documents) valid += isValid(document);
  const spent = process.cpuUsage(start);
  console.log((spent.user + spent.system) * 1000, valid);
});
