$defs:
  money: {type: number, minimum: 0, multipleOf: 0.01}
  line:
    type: object
    additionalProperties: false
    required: [amount]
    properties:
      amount: {$ref: "#/$defs/money"}
