//! The files that say how software is built, deployed and stored, which make a change Tier 2.

use forge_core::{FileChange, Finding};

use crate::role::slashed;

/// The Tier 2 finding for a file, whose content is now `after`.
pub(super) fn finding(file: &FileChange, after: &str) -> Option<Finding> {
    let path = slashed(&file.path).to_lowercase();
    let ci = regex!(
        r"(?x) (?:^|/) (?: \.github/(?:workflows|actions) | \.(?:gitea|forgejo)/workflows | \.gitlab/ci | \.circleci
                         | \.buildkite | \.woodpecker | \.ci ) /
        | ^ci/
        | (?:^|/) (?: jenkinsfile | (?: \.gitlab-ci | \.travis | \.drone | \.woodpecker | \.cirrus | \.?appveyor
                         | azure-pipelines | bitbucket-pipelines | cloudbuild | buildspec ) \.ya?ml ) $"
    );
    let infrastructure = regex!(
        r"(?x) (?:^|/) (?: terraform | k8s | kubernetes | helm | ansible | cloudformation | pulumi ) /
        | ^(?: infra | infrastructure | deploy | deployments? ) /
        | \. (?: tf | tfvars | bicep | nomad | dockerfile ) $
        | (?:^|/) (?: (?:docker|container)file(?:\.[a-z-]{3,})? | (?:docker-)?compose(?:[.-][a-z.-]+)?\.ya?ml
            | procfile | vagrantfile | caddyfile | nginx\.conf | (?:fly|netlify|wrangler)\.toml
            | (?:vercel|cdk)\.json | (?:serverless|chart|kustomization|pulumi|skaffold)\.ya?ml ) $"
    );
    let schema = regex!(
        r"(?x) (?:^|/) (?: migrations? | db/migrate | alembic | db/changelog ) /
        | \. (?: prisma | proto | graphqls | avsc | thrift | xsd | ddl ) $
        | (?:^|[/.]) (?: (?:schema|structure)\.(?:sql|rb|graphql|gql|json) | (?:openapi|swagger)\.(?:json|ya?ml) ) $
        | (?:^|/) db/schema\.[a-z]+ $"
    );
    let either_side =
        |pattern: &regex::Regex| pattern.is_match(after) || pattern.is_match(&file.text_before());
    let is = |extensions: [&str; 2]| extensions.iter().any(|extension| path.ends_with(extension));
    let (rule, what) = if ci.is_match(&path) {
        ("ci", "continuous integration")
    } else if infrastructure.is_match(&path)
        || is([".yml", ".yaml"])
            && either_side(regex!(r"(?m)^(?:apiVersion|AWSTemplateFormatVersion):"))
    {
        ("infrastructure", "infrastructure")
    } else if schema.is_match(&path)
        || is([".sql", ".psql"])
            && either_side(regex!(
                r"(?im-u)^[ \t]*(?:create|alter|drop)\s+(?:table|(?:unique\s+)?index|type|view|schema)\b"
            ))
        || is([".graphql", ".gql"]) && either_side(regex!(r"(?m)^(?:extend )?(?:type|input) "))
    {
        ("schema", "a schema")
    } else {
        return None;
    };
    Some(file.finding(rule, None, format!("changes {what}")))
}
