# A folder of mixed documents to a spreadsheet, with the evidence for each value:
# tenon batch examples/register.yaml examples/documents --convert --table register.csv
# python examples/register.py examples/documents register.csv
name: register
version: "1"
instructions: |
  Enter one business document in a register. Give null for what the document does not state.
schema:
  type: object
  additionalProperties: false
  required: [title, company, date, amount]
  x-tenon-evidence: true  # every value must be found in the document
  properties:
    title: {type: [string, "null"], maxLength: 200, description: "Its title or subject, as printed"}
    company: {type: [string, "null"], maxLength: 200, description: "Who issued it, or who borrows"}
    date: {type: [string, "null"], maxLength: 40, description: "Its own date, as printed"}
    amount: {type: [number, "null"], description: "The main sum of money, such as a total or a loan"}
lint:
  local_constraint: "off"  # tenon checks the bounds that a provider does not, at the cost of a repair
