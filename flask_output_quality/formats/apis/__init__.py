"""The built-in wire formats, one module each."""

from flask_output_quality.formats.wire_format import WireFormat

from .anthropic import AnthropicMessages
from .bedrock import BedrockConverse
from .bedrock_invoke import BedrockInvoke
from .cohere import CohereChat
from .cohere_v1 import CohereChatV1
from .gemini import Gemini
from .gemini_interactions import GeminiInteractions
from .ollama import Ollama
from .openai_chat import OpenAIChat
from .openai_completions import OpenAICompletions
from .openai_responses import OpenAIResponses

BUILT_IN: tuple[WireFormat, ...] = (
    OpenAIChat(),
    OpenAICompletions(),
    OpenAIResponses(),
    AnthropicMessages(),
    Gemini(),
    BedrockConverse(),
    Ollama(),
    CohereChat(),
    CohereChatV1(),
    GeminiInteractions(),
    BedrockInvoke(),
)
