//! The imports and calls by which added code shows its topic.

use std::path::Path;

use super::interpolation;
use super::topic::{Reason, Topic};
use crate::diff::Diff;
use crate::role::live_code;
use crate::source::{Language, Source};

/// Longer evidence is cut, since a minified file's names can be any length.
const LONGEST_EVIDENCE: usize = 80;

/// The first use of each topic's libraries on the lines that `diff` adds to `text`.
pub(super) fn uses(path: &Path, text: &str, diff: &Diff<'_>) -> Vec<Reason> {
    let Some(language) = Language::of(path).filter(|_| !is_data(path)) else {
        return Vec::new();
    };
    let source = Source::new(text, language);
    let code = interpolation::restore(&live_code(&source, language), &source, language);
    let code: Vec<_> = code.lines().collect();
    let mut reasons: Vec<Reason> = Vec::new();
    for (line, written) in diff.added() {
        let Some(code) = code.get(line - 1).filter(|code| !code.trim().is_empty()) else {
            continue;
        };
        let modules = modules(code, written, language);
        let imports = modules.into_iter().filter_map(|name| Some((library(name, language)?, name)));
        for (topic, name) in imports.chain(calls(code)) {
            if reasons.iter().all(|reason| reason.topic != topic) {
                let name = name.trim_matches(|c: char| !c.is_alphanumeric() && c != '@');
                let evidence = format!("uses `{name:.LONGEST_EVIDENCE$}`");
                reasons.push(Reason { topic, line: Some(line), evidence });
            }
        }
    }
    reasons
}

/// In these, unquoted text is a value rather than code.
fn is_data(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["yml", "yaml", "toml"].iter().any(|e| extension == *e))
}

/// The modules that a line names. They are looked for in `code`, and read from the line as `written`.
fn modules<'a>(code: &str, written: &'a str, language: Language) -> Vec<&'a str> {
    let pattern = match language {
        Language::Rust => {
            regex!(
                r"(?-u:\b)(?:use|extern crate) +(?:::)?(ring::\{[\w:, ]+|[\w:]+)|([\w:]+::[\w{]+)"
            )
        }
        Language::Python => regex!(r"^\s*(?:from +([\w.]+ +import +[\w, ]*)|import +([\w., ]+))"),
        Language::JavaScript => regex!(r#"(?-u:\b)(?:from *|import *\(?|require *\() *"( +)""#),
        Language::Go => regex!(r#"^\s*(?:import +)?(?:[\w.]+ +)?"( +)"\s*$"#),
        Language::Java | Language::Curly => regex!(r"^\s*(?:import|using) +(?:static +)?([\w.]+)"),
        Language::Hash | Language::Sql => return Vec::new(),
    };
    let found = pattern.captures_iter(code).filter_map(|found| found.get(1).or(found.get(2)));
    let names = found.filter_map(|name| written.get(name.range()));
    match language {
        // It has the shape of an import with an alias.
        Language::Go if code.trim_start().starts_with("return ") => Vec::new(),
        Language::Python if code.trim_start().starts_with("import ") => {
            names.flat_map(|names| names.split(',')).map(str::trim).collect()
        }
        _ => names.collect(),
    }
}

/// The topic of the library that `module` belongs to. General-purpose hashes have none.
fn library(module: &str, language: Language) -> Option<Topic> {
    // The groups are authentication, payment, cryptography and personal data.
    let pattern = match language {
        Language::Rust => regex!(
            r"(?x-u) ^(?: ( jsonwebtoken | jwt_simple | josekit | oauth2 | openidconnect | webauthn_rs | totp_rs | ldap3
                | axum_login | actix_identity | actix_session | actix_web_httpauth | tower_sessions | casbin
                | pasetors | password_hash )
              | ( stripe | async_stripe | paypal_rs )
              | ( argon2 | bcrypt | scrypt | pbkdf2 | hkdf | hmac | aead | aes | aes_gcm(?:_siv)? | chacha20poly1305
                | rsa | ecdsa | [pk]256 | p384 | secp256k1 | (?:ed|x|curve)25519_dalek | sodiumoxide | crypto_box
                | openssl | aws_lc_rs | rustls | native_tls | rcgen
                | ring::(?:\{[\w:,\ ]*\b)?(?:aead|agreement|hkdf|hmac|pbkdf2|signature) ) )\b"
        ),
        Language::Python => regex!(
            r"(?x-u) ^(?: ( jwt | jose | authlib | oauthlib | requests_oauthlib | flask_(?:login|jwt_extended|security)
                | passlib | pyotp | ldap3? | saml2 | msal | allauth | fastapi\.security | werkzeug\.security
                | rest_framework(?:_simplejwt|\.authentication)
                | django\.contrib\.auth(?:\.(?:hashers|backends|tokens|password_validation)
                                       | \ import\ [\w,\ ]*\b(?:authenticate|login|logout)) )
              | ( stripe | braintree | paypalrestsdk | paypalcheckoutsdk | Adyen | razorpay | djstripe | plaid )
              | ( cryptography | Crypto | Cryptodome | nacl | OpenSSL | hmac | bcrypt | argon2 | scrypt | rsa | ecdsa
                | gnupg | itsdangerous )
              | ( presidio_(?:analyzer|anonymizer) | scrubadub | fhir | fhirclient | hl7 | google\.cloud\.dlp(?:_v2)? ) )\b"
        ),
        Language::JavaScript => regex!(
            r"(?x-u) ^(?: ( jsonwebtoken | jose | jwks-rsa | express-(?:jwt|session) | (?:cookie|iron)-session
                | passport(?:-[a-z0-9-]+)? | next-auth | better-auth | lucia | openid-client | oidc-client(?:-ts)?
                | otplib | speakeasy | csurf | firebase(?:-admin)?/auth | @(?:auth0?|clerk|okta|simplewebauthn)
                | @nestjs/(?:jwt|passport) | @fastify/jwt )
              | ( stripe | braintree(?:-web)? | razorpay | plaid | @(?:stripe|paypal|adyen|paddle) )
              | ( bcrypt(?:js)? | argon2 | node-forge | tweetnacl | libsodium-wrappers | sodium-native | openpgp
                | elliptic | crypto-js | @noble/(?:ciphers|curves|ed25519|secp256k1) )
              | ( @google-cloud/dlp | fhirclient | redact-pii ) )(?:/|$)"
        ),
        Language::Go => regex!(
            r"(?x-u) ^(?: ( golang\.org/x/oauth2 | github\.com/(?: golang-jwt | dgrijalva/jwt-go | lestrrat-go/jwx
                | coreos/go-oidc | go-webauthn | gorilla/(?:sessions|csrf) | markbates/goth | pquerna/otp | casbin ) )
              | ( github\.com/(?: stripe/stripe-go | plutov/paypal | braintree-go | adyen ) )
              | ( crypto/(?:aes|cipher|des|ecdh|ecdsa|ed25519|hkdf|hmac|pbkdf2|rsa|tls|x509) | golang\.org/x/crypto )
              | ( cloud\.google\.com/go/dlp ) )(?:/|$)"
        ),
        Language::Java | Language::Curly => regex!(
            r"(?x-u) ^(?: ( org\.(?:springframework\.security|apache\.shiro|keycloak) | io\.jsonwebtoken | javax\.security\.auth
                | com\.(?:auth0|nimbusds) | io\.ktor\.server\.auth | androidx\.(?:biometric|credentials)
                | LocalAuthentication | AuthenticationServices | FirebaseAuth | JWTKit )
              | ( com\.(?:stripe|paypal|braintreegateway|adyen|android\.billingclient) | Stripe\w* | StoreKit | RevenueCat )
              | ( javax\.crypto | java\.security\.(?:Key\w*|Signature|PrivateKey) | org\.(?:bouncycastle|mindrot)
                | com\.google\.crypto | android\.security\.keystore | CryptoSwift )
              | ( HealthKit | Contacts | androidx\.health | ca\.uhn\.fhir | org\.hl7 ) )\b"
        ),
        Language::Hash | Language::Sql => return None,
    };
    topic_of(&pattern.captures(module)?)
}

/// The calls that show a topic in any language, even where the import was there before.
fn calls(code: &str) -> impl Iterator<Item = (Topic, &str)> {
    let pattern = regex!(
        r"(?x-u) \b(?:
          ( (?:jwt|JWT|Jwts)\.(?i:sign|verify|encode|decode|parse|new|builder|create|require)\w*\(
          | jwtVerify\( | passport\.(?:authenticate|use)\( | oauth2\.Config\b | has_secure_password\b
          | (?i: (?:hash|verify|check|compare|make)_?password | password_(?:hash|verify)
               | (?:check|generate)_password_hash | authenticate(?:_?user)? | login_user | sign_?in_?with\w+
               | (?:verify|validate|decode|sign)_?(?:jwt|(?:access|id|refresh)_?token) )\(
          | set_password\( | \.[sS]etPassword\(
          | (?i: (?:md5|sha(?:1|224|256|384|512|3_\d+)) (?:\.sum\d*|::digest)?
                 \( (?:&|\[\]byte\(|\(?\w+\ ?\+\ ?|\()? [\w.]*passw(?:or)?d\b )
          | passwordEncoder\.\w+\( | SecurityContextHolder\. | LAContext\( )
        | ( [Ss]tripe\.(?i: charges? | customers? | payment_?(?:intent|method)s? | checkout | refunds? | subscriptions?
               | invoices? | webhooks? | api_?key | confirm\w+ )\b
          | (?i:payment_?intents?)(?:\.|::)(?i:create|new|confirm|capture)\( | (?:paypal|braintree)\.\w+[.(]
          | new\ (?:Stripe|PaymentRequest)\( | SKPaymentQueue\b | PKPayment\w+\( )
        | ( (?:bcrypt|BCrypt|argon2|scrypt|pbkdf2|hkdf|hmac|nacl|sodium|ecdsa|ed25519)\.\w+[.(]
          | (?:aes|rsa|cipher)\.(?:New|Generate|Sign|Verify|Encrypt|Decrypt)\w*\(
          | create(?:Cipheriv|Decipheriv|Hmac|Sign|Verify|ECDH|PrivateKey)\( | (?:generateKeyPair|pbkdf2|scrypt)(?:Sync|_hmac)?\(
          | crypto\.(?:sign|verify)\( | timingSafeEqual\( | (?:salted_hmac|constant_time_compare)\(
          | (?:public|private)(?:En|De)crypt\(
          | subtle\.(?:sign|verify|deriveKey|deriveBits|generateKey|importKey)\( | (?:openssl_)?(?:[Ee]n|[Dd]e)crypt\(
          | (?:Cipher|Mac|KeyGenerator|KeyPairGenerator|SecretKeyFactory)\.getInstance\( | Fernet\( | OpenSSL::(?:Cipher|HMAC|PKey)
          | Aes(?:128|256)Gcm\b | Argon2:: | Hmac(?:Sha\d+)?:: | AES\.(?:GCM|new)\b | ChaChaPoly\. | HMAC<
          | (?:Curve25519|P256)\.(?:Signing|KeyAgreement) | SecKeyCreate\w+\( | CCCrypt\( )
        | ( (?i: (?:anonymi|pseudonymi)[sz]e_?(?:user|customer)s? | (?:redact|mask|scrub)_?pii
               | (?:export|erase|delete)_?personal_?data )\( | HKHealthStore\( | CNContactStore\( ) )"
    );
    pattern
        .captures_iter(code)
        .filter_map(|found| Some((topic_of(&found)?, found.get(0)?.as_str())))
}

fn topic_of(found: &regex::Captures<'_>) -> Option<Topic> {
    let topics = [Topic::Authentication, Topic::Payment, Topic::Cryptography, Topic::PersonalData];
    found.iter().skip(1).zip(topics).find_map(|(group, topic)| group.map(|_| topic))
}
