providers:
  acme: {base_url: "http://127.0.0.1:29173/v1", key_optional: true}
models:
  acme/m: {takes_pdfs: true, price: {input: 2, output: 10}}
