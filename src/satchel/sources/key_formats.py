"""The shapes of the keys that providers issue: a fixed prefix, then a body."""

ALNUM = "[A-Za-z0-9]"
URL64 = "[A-Za-z0-9_-]"
BASE64 = "[A-Za-z0-9+/=]"
DOTTED = "[A-Za-z0-9_.-]"
HEX = "[0-9a-fA-F]"

# No other text starts like these, so the shape alone makes a key.
CERTAIN = {
    "AKIA ASIA ABIA ACCA": "[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    "ABSK": f"{BASE64}{{100,}}",  # Bedrock
    "LTAI AKID": f"{ALNUM}{{20,}}",  # Alibaba, Tencent
    "AIza": f"{URL64}{{35,}}",  # Google
    "GOCSPX-": f"{URL64}{{24,}}",
    "ya29.": f"{DOTTED}{{30,}}",
    "ghp_ gho_ ghu_ ghs_ ghr_": f"{ALNUM}{{30,}}",  # GitHub
    "github_pat_": f"{ALNUM}{{20}}[A-Za-z0-9_]{{10,}}",
    "glpat- gldt- glrt- glptt- glcbt- glft- gloas- glsoat- glagent- glimt-": (  # GitLab
        rf"{URL64}{{20,}}(?:\.{ALNUM}{{2,}})*"
    ),
    "GR1348941": f"{URL64}{{20,}}",
    "ATATT3 ATCTT3 ATBB": "[A-Za-z0-9_=-]{28,}",  # Atlassian
    "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-": f"[0-9]{URL64}{{15,}}",  # Slack
    "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1-": f"{URL64}{{20,}}",  # Model providers
    "gsk_ xai- pplx- r8_ hf_ api_org_": f"{ALNUM}{{30,}}",
    "nvapi- lsv2_pt_ lsv2_sk_ pcsk_": f"{URL64}{{40,}}",
    "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": f"{ALNUM}{{16,}}",  # Stripe
    "sq0atp- sq0csp-": f"{URL64}{{22,}}",  # Square
    "shpat_ shpca_ shppa_ shpss_": f"{HEX}{{32,}}",  # Shopify
    "SG.": rf"{URL64}{{16,32}}\.{URL64}{{30,}}",  # SendGrid
    "xkeysib-": f"{URL64}{{64,}}",  # Brevo
    "npm_": f"{ALNUM}{{36,}}",  # Package registries
    "pypi-Ag": f"{URL64}{{40,}}",
    "rubygems_ CLOJARS_": f"{HEX}{{48,}}",
    "AKCp cmVmdGtu": f"{ALNUM}{{56,}}",
    "dckr_pat_ dckr_oat_": f"{URL64}{{24,}}",
    "dop_v1_ doo_v1_ dor_v1_ sbp_ pul- bkua_": f"{HEX}{{40,}}",  # Hosting and builds
    "nfp_ CCIPAT_ HRKU- fo1_ pscale_tkn_ pscale_pw_ pscale_oauth_": f"{URL64}{{32,}}",
    "sb_secret_ tskey-auth- tskey-api- tskey-client-": f"{URL64}{{24,}}",
    "hvs. hvb. dp.pt. dp.st. .atlasv1.": f"{DOTTED}{{40,}}",  # Vault, Doppler, Terraform
    "ops_eyJ sntrys_ glc_": f"{BASE64}{{32}}[A-Za-z0-9+/=_]*",  # 1Password, Sentry, Grafana
    "sntryu_ glsa_ lin_api_ ntn_ figd_ PMAK- sqp_ squ_ sqa_": f"{ALNUM}{{4}}{URL64}{{36,}}",
    "NRAK-": f"{ALNUM}{{27,}}",  # New Relic
    "dapi": f"{HEX}{{32}}(?![A-Za-z0-9])",  # Databricks
    "AGE-SECRET-KEY-1": f"{ALNUM}{{50,}}",
    "eyJ": rf"{URL64}{{8,500}}\.{URL64}{{2,}}\.{DOTTED}{{8,}}",  # JSON web tokens
}

# Names start like these too, so the body must also look random.
LIKELY = {
    "sk- sk_ tvly- secret_ 1//0": f"{URL64}{{24,}}",
    "re_": f"{ALNUM}{{8}}_{ALNUM}{{24}}",  # Resend
    "key- SK": "[0-9a-f]{32}(?![A-Za-z0-9])",  # Mailgun, Twilio
    "EAAA EAAC EAAM": f"{URL64}{{56,}}",  # Square, Meta
    ":AA": f"{URL64}{{33}}(?!{URL64})",  # Telegram
    "Q~": "[A-Za-z0-9_~.-]{31,34}",  # Azure
}
