# Copy this to .github/workflows/forge.yml. Set the repository variable FORGE_GIT_URL to where Forge's
# source is, and the secret ANTHROPIC_API_KEY. Each job carries on where the last one stopped.
name: Forge

on:
  workflow_dispatch:
    inputs:
      phase:
        description: The phase, or nothing for the first unfinished one
  schedule:
    - cron: "0 22 * * 1-5"

permissions:
  contents: write

concurrency: forge

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      - name: Install bubblewrap, the agent and Forge
        env:
          FORGE_GIT_URL: ${{ vars.FORGE_GIT_URL }}
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          npm install --global @anthropic-ai/claude-code
          cargo install --locked --git "$FORGE_GIT_URL" forge-cli
          git config --global user.name 'github-actions[bot]'
          git config --global user.email 'github-actions[bot]@users.noreply.github.com'

      # The work arrives on the branch forge/<phase>, from which you open a pull request.
      # With exec, a cancelled job's signal reaches Forge, which saves its state.
      - name: Run the phase
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          PHASE: ${{ inputs.phase }}
        run: exec forge run ${PHASE:+--phase="$PHASE"} --push --timeout 5h --budget-usd 50 >"$RUNNER_TEMP/forge.jsonl"

      - name: Show where it stands
        if: always()
        run: forge status | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"

      - name: Write the run as a page
        if: always()
        run: forge report --html --output .git/forge/report.html

      - name: Keep the reports and the resume package
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: forge
          include-hidden-files: true
          path: |
            .git/forge/resume.bundle
            .git/forge/report.html
            .planning/AUDIT.jsonl
            .planning/phases/*/AUTONOMOUS-REPORT-*.md
            .planning/phases/*/ESCALATION-*.md
