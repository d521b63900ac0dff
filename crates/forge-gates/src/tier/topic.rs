//! The four subjects of Tier 3, and the words by which a path names them.

use std::path::Path;

use forge_core::Finding;

use crate::role::slashed;
use crate::words::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Authentication,
    Payment,
    Cryptography,
    PersonalData,
}

/// Why a file is about a topic.
pub(super) struct Reason {
    pub topic: Topic,
    pub line: Option<usize>,
    pub evidence: String,
}

impl Reason {
    pub(super) fn finding(&self, path: &Path) -> Finding {
        let rule = match self.topic {
            Topic::Authentication => "authentication",
            Topic::Payment => "payment",
            Topic::Cryptography => "cryptography",
            Topic::PersonalData => "personal-data",
        };
        Finding::new(rule, format!("{rule} code: {}", self.evidence))
            .at(path.to_string_lossy(), self.line)
    }
}

/// The topics that a path names. Words with an everyday second sense count only in company.
pub(super) fn in_path(path: &Path) -> Vec<Reason> {
    let path = slashed(path).split('/').map(words).collect::<Vec<_>>().join("/");
    let not_the_company = regex!(
        r"(?x-u) \b(?: (?:zebra|row|table|colou?r|disk|raid)\ stripe
          | stripe\ (?:layout|pattern|colou?rs?|rows?|width|size|background) )\b"
    );
    let path = not_the_company.replace_all(&path, "stripes");
    let authentication = regex!(
        r"(?x-u) \b(?: auth[nz02]? | authenticat(?:e|ed|ion|ors?) | authori[sz](?:e|er|ation) | oauth[12]?
          | oidc | openid | saml2? | sso | jwts? | jwks? | log(?:in|out)s? | sign\ ?(?:in|up|out) | passwords?
          | passwd | credentials? | mfa | 2fa | totp | two\ factor | webauthn | passkeys? | rbac | csrf | xsrf
          | (?:user|admin|api|basic|client|http|token)auth
          | access\ control | api\ ?keys? | (?:access|refresh|bearer|session)\ tokens? | user\ sessions?
          | session\ cookies? | cookie\ sessions? | middlewares?[/\ ]sessions? | sessions?[/\ ]middleware
          | sessions?\ controller | sessions/backends | security\ (?:config|configuration|filter) )\b
        | (?:^|/)security(?:/|$)"
    );
    let payment = regex!(
        r"(?x-u) \b(?: payments? | billing | invoic(?:es?|ing) | refunds? | payouts? | payroll | chargebacks?
          | stripe | pay\ ?pal | braintree | adyen | (?:credit|debit)\ ?cards? | in\ app\ purchases?
          | (?:cart|shop|orders?)[/\ ]checkout | checkout[/\ ](?:cart|orders?|session) )\b"
    );
    let cryptography = regex!(
        r"(?x-u) \b(?: crypto | cryptograph(?:y|ic) | (?:en|de)crypt(?:ed|ion|or|er)? | ciphers? | hmac | hkdf
          | aead | aes | rsa | ecdsa | ecdh | ed25519 | x25519 | x509 | chacha20poly1305 | [bs]crypt | argon2
          | m?tls | ssl | pbkdf2 | keystore | (?:signing|private)\ keys? )\b"
    );
    let personal_data = regex!(
        r"(?x-u) \b(?: pii | gdpr | ccpa | hipaa | dsar | kyc | ssn | privacy | personal\ (?:data|info|information)
          | (?:medical|health|patient)\ records? | patients | (?:anonymi|pseudonymi)[sz](?:e|er|ation) )\b"
    );
    [
        (Topic::Authentication, authentication),
        (Topic::Payment, payment),
        (Topic::Cryptography, cryptography),
        (Topic::PersonalData, personal_data),
    ]
    .into_iter()
    .filter_map(|(topic, pattern)| {
        let word = pattern.find(&path)?.as_str().trim_matches('/');
        Some(Reason { topic, line: None, evidence: format!("its path says `{word}`") })
    })
    .collect()
}
