"""What the comparisons with instructor, Pydantic AI and the OpenAI SDK are made of."""
