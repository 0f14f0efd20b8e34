"""The gene in a guide's name, as published libraries and common habits write it."""

import re

NON_TARGETING = "non-targeting"

_GENE = r"(?:sg(?=[A-Z]))?(?P<gene>.+?)"
_NAMES = [
    re.compile(pattern)
    for pattern in (
        r"(?i)TG[A-Z0-9]+_(?P<gene>\d{5,6}[A-Z]?)(?:_\w+)?",  # Toxoplasma: TGGT1_239740_3
        _GENE + r"_[+-]_\d+.*",  # CRISPRi and CRISPRa: A1BG_+_58858964.23-P1P2
        r"chr\w+:\d+-\d+_(?P<gene>.+?)(?:_[+-])?",  # TKO: chr19:58864777-58864796_A1BG_+
        r"ENS[A-Z]+\d+_(?P<gene>.+?)_[A-Z]+_\d+\.\d+",  # Bassik: ENSG00000121410_A1BG_PROT_195964.1
        _GENE + r"_CCDS\d+.*",  # Yusa: A1BG_CCDS12976.1_ex3_19:58862927-58862950:-_5-1
        _GENE + r"[_.:|-][ACGT]{17,24}",  # with its bases: A1BG_CATCTTCTTTCACCTGAACG
        _GENE + r"(?:_|[_.-](?i:sg|g|grna|sgrna|guide)[_-]?)\d{1,3}",  # TP53_2, TP53-sg2
        r"sg(?P<gene>[A-Z].+?)[.#-]\d{1,2}",  # sgTP53-1
    )
]


def genes_in_names(guides: list[str]) -> dict[str, str]:
    """Each guide's gene. NKX2-1 is a gene, so TP53-1 is a guide only if most names are numbered so."""
    genes = {guide: gene_in_name(guide) for guide in guides}
    numbered = {each: found[1] for each in guides if (found := re.fullmatch(r"(.+)[.#-]\d{1,2}", each))}
    if 2 * len(numbered) > len(guides):
        genes |= {each: gene for each, gene in numbered.items() if genes[each] == each and _is_gene(gene)}
    return genes


def gene_in_name(guide: str) -> str:
    """The guide's own name, if it holds no gene's."""
    if re.search("non[\\W_]?target", guide, re.IGNORECASE):
        return NON_TARGETING
    gene = next((found["gene"] for pattern in _NAMES if (found := pattern.fullmatch(guide))), guide)
    return gene if _is_gene(gene) else guide


def _is_gene(name: str) -> bool:
    return not re.fullmatch("g|sg|gene|guides?|s?grna|perturbation", name, re.IGNORECASE)
