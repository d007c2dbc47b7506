"""The blocks of a message that are not its text: documents, media, tool calls and their results.

OpenAI, Anthropic and Cohere name a block by its `type`, and Bedrock by its one key. The names do
not clash, so one reading serves all four.
"""

from collections.abc import Iterator

from flask_output_quality.formats.conversation_builder import ConversationBuilder
from flask_output_quality.formats.json_values import (
    JsonObject,
    attached_text,
    data_url_text,
    dig,
    objects,
    string,
    text_of,
)
from flask_output_quality.formats.reference_text import document_text

_MEDIA_TYPES = frozenset(
    [
        *("image", "image_url", "input_image", "audio", "audio_url", "input_audio", "video"),
        *("video_url", "input_video", "document_url", "computer_screenshot", "container_upload"),
    ]
)
_BEDROCK_MEDIA = frozenset(["image", "video", "audio"])
_BEDROCK_TEXT_FILES = ("txt", "md", "csv", "html")
_ENCRYPTED = frozenset(["encrypted_content", "encrypted_stdout"])


def read_blocks(content: object, conversation: ConversationBuilder) -> None:
    for block in objects(content):
        kind = string(block.get("type"))
        if kind.endswith("tool_use"):
            conversation.add_tool_call(block.get("name"), block.get("input"), block.get("id"))
        elif use := block.get("toolUse"):
            conversation.add_tool_call(dig(use, "name"), dig(use, "input"), dig(use, "toolUseId"))
        elif kind.endswith("tool_result"):
            values = result_values(block.get("content"), conversation)
            failed = block.get("is_error") is True
            conversation.add_tool_result(values, call_id=block.get("tool_use_id"), failed=failed)
        elif result := block.get("toolResult"):
            values = result_values(dig(result, "content"), conversation)
            failed = dig(result, "status") == "error"
            conversation.add_tool_result(values, call_id=dig(result, "toolUseId"), failed=failed)
        elif kind == "text":
            read_citations(block.get("citations"), conversation)
        elif cited := block.get("citationsContent"):
            read_citations(dig(cited, "citations"), conversation)
        elif kind in ("tool_addition", "mcp_tool_listing") or "toolAddition" in block:
            conversation.allow_unlisted_tools()
        else:
            for value, title in _documents(block, conversation):
                conversation.add_context(value, title)


def read_citations(citations: object, conversation: ConversationBuilder) -> None:
    """Of a PDF or a web search, what is cited is all that can be read."""
    for citation in objects(citations):
        text = citation.get("cited_text") or text_of(citation.get("sourceContent"))
        conversation.add_quotation(text)
        if citation.get("type") == "web_search_result_location" or dig(citation, "location", "web"):
            conversation.mark_unseen()


def result_values(content: object, conversation: ConversationBuilder) -> list[object]:
    """The text of a tool's result, and then each document in it, however nested."""
    values: list[object] = [text_of(content)]
    for block in objects(content):
        values += [document_text(*document) for document in _documents(block, conversation)]
    return values


def add_search_result(
    text: object, title: object, url: object, conversation: ConversationBuilder
) -> None:
    """A page that the provider found. Often only its address is on the wire."""
    if not string(text):
        conversation.mark_unseen()
    else:
        conversation.add_quotation(f"{text}\nurl: {url}" if string(url) else text, title)


def _documents(
    block: JsonObject, conversation: ConversationBuilder
) -> Iterator[tuple[object, object]]:
    """The value and title of each document. What cannot be read is marked as unseen."""
    kind = string(block.get("type"))
    if kind in _MEDIA_TYPES or (not kind and not _BEDROCK_MEDIA.isdisjoint(block)):
        conversation.mark_unseen()
    elif kind in ("file", "input_file", "document") or "document" in block:
        if (value := _file_contents(block)) is None:
            conversation.mark_unseen()
        yield value, block.get("title")
        yield string(block.get("context")), None
    elif kind == "search_result" or "searchResult" in block:
        found = block.get("searchResult", block)
        text, source = text_of(dig(found, "content")), string(dig(found, "source"))
        yield f"{text}\nurl: {source}" if "://" in source else text, dig(found, "title")
    elif "json" in block:
        yield block["json"], None
    elif kind == "compaction":
        if not block.get("content") and block.get("encrypted_content"):
            conversation.mark_unseen()
        yield string(block.get("content")), None
    elif kind.endswith(("_result", "_error")):  # of a tool that Anthropic ran
        if not _ENCRYPTED.isdisjoint(block):
            conversation.mark_unseen()
        for key in ("text", "stdout", "stderr", "error_code", "url"):
            yield string(block.get(key)), None
        for value in result_values(block.get("content"), conversation):
            yield value, None


def _file_contents(block: JsonObject) -> object:
    """None for a file that is binary, or given by its id or address."""
    if document := block.get("document"):  # Cohere and Bedrock
        source = dig(document, "source")
        if dig(document, "format") in _BEDROCK_TEXT_FILES and dig(source, "bytes"):
            return attached_text("text/plain", dig(source, "bytes"))
        text = text_of(dig(source, "text") or dig(source, "content"))
        return dig(document, "data") or text or None
    if source := block.get("source"):  # Anthropic
        if dig(source, "type") == "base64":
            return attached_text(dig(source, "media_type"), dig(source, "data")) or None
        return text_of(dig(source, "data") or dig(source, "content")) or None
    return data_url_text(dig(block.get("file", block), "file_data")) or None
