from flask import Flask, request
from openai import OpenAI

from flask_output_quality import OutputQuality, annotate

app = Flask(__name__)
app.config.from_prefixed_env()  # FLASK_SECRET_KEY signs the log and admins' tokens
app.config["OUTPUT_SCORING_ENABLED"] = True
quality = OutputQuality(app)
client = OpenAI()


@app.post("/v1/chat/completions")
def proxy():  # a proxy needs no change
    return client.chat.completions.create(**request.json).to_dict()


@app.post("/ask")
def ask():  # any other view needs one call
    messages = [
        {"role": "system", "content": "The tank is made of steel and holds 340 litres."},
        {"role": "user", "content": request.json["question"]},
    ]
    completion = client.chat.completions.create(model="gpt-4o", messages=messages)
    annotate(prompt=messages, response=completion)
    return {"answer": completion.choices[0].message.content}
