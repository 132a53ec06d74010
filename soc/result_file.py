"""Base class of all result files, which record the SoC configuration and the tool versions."""

from typing import Annotated

from pydantic import Field, PlainSerializer

from liteseal.soc.config import SoCConfig
from liteseal.support.reports.records import ResultRecord
from liteseal.support.tools import get_versions

Configuration = Annotated[SoCConfig, PlainSerializer(lambda config: config.to_json())]


class ResultFile(ResultRecord):
    """The keys with which every result file starts."""

    config: Configuration
    tools: dict[str, str] = Field(default_factory=get_versions)
