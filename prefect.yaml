# For teams with a Prefect work pool. Without one, `debiasflow serve` does the same. See docs/operations.md.
name: debiasflow

# Workers import the installed package, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

deployments:
  - name: weekly
    description: Debiases each embedding, and publishes a version if an input has changed and the checks pass.
    entrypoint: debiasflow.flows.scheduled.regenerate
    parameters:
      # An absolute path on the workers. Relative paths in the file start from its folder.
      config: "{{ $DEBIASFLOW_CONFIG }}"
    # The form lists the methods that are installed here. The workers may have further ones.
    enforce_parameter_schema: false
    work_pool:
      name: debiasflow
    schedules:
      - cron: "0 3 * * 1"
        timezone: UTC
        # By this name, deploying again finds the schedule, and leaves it off if it was switched off.
        slug: weekly
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
