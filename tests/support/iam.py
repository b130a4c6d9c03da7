"""Which IAM permissions an AWS call needs, and whether a role's statements grant them."""

from fnmatch import fnmatchcase

from support.template import ACCOUNT, REGION


def needed(service, operation, given):
    """Pairs of an action and a resource. A call that is not listed here fails the test that makes it."""
    match service, operation:
        case "stepfunctions", "CreateStateMachine":
            machine = f"arn:aws:states:{REGION}:{ACCOUNT}:stateMachine:{given['name']}"
            return [("states:CreateStateMachine", machine), ("iam:PassRole", given["roleArn"])]
        case "stepfunctions", "StartExecution" | "DeleteStateMachine":
            return [(f"states:{operation}", given["stateMachineArn"])]
        case "stepfunctions", "StopExecution" | "DescribeExecution":
            return [(f"states:{operation}", given["executionArn"])]
        case "stepfunctions", "SendTaskSuccess":
            return [("states:SendTaskSuccess", "*")]
        case "scheduler", "GetSchedule" | "CreateSchedule" | "UpdateSchedule" | "DeleteSchedule":
            schedule = f"arn:aws:scheduler:{REGION}:{ACCOUNT}:schedule/{given['GroupName']}/{given['Name']}"
            passed = [("iam:PassRole", given["Target"]["RoleArn"])] if "Target" in given else []
            return [(f"scheduler:{operation}", schedule), *passed]
        case "scheduler", "ListSchedules":
            return [("scheduler:ListSchedules", "*")]
        case "bedrock-runtime", "Converse" | "ConverseStream":
            action = "bedrock:InvokeModel" if operation == "Converse" else "bedrock:InvokeModelWithResponseStream"
            pairs = [(action, f"arn:aws:bedrock:{REGION}::foundation-model/{given['modelId']}")]
            if guardrail := given.get("guardrailConfig", {}).get("guardrailIdentifier"):
                pairs.append(("bedrock:ApplyGuardrail", f"arn:aws:bedrock:{REGION}:{ACCOUNT}:guardrail/{guardrail}"))
            return pairs
        case "sqs", "SendMessage":
            return [("sqs:SendMessage", f"arn:aws:sqs:{REGION}:{ACCOUNT}:{given['QueueUrl'].rpartition('/')[2]}")]
        case "secretsmanager", "GetSecretValue":
            id = given["SecretId"]
            arn = id if id.startswith("arn:") else f"arn:aws:secretsmanager:{REGION}:{ACCOUNT}:secret:{id}-AbCdEf"
            return [("secretsmanager:GetSecretValue", arn)]
    return [(f"{service}:{operation}", "a resource that support/iam.py does not know")]


def allows(statements, action, resource):
    effects = {
        statement["Effect"]
        for statement in statements
        if _matches(action, statement["Action"]) and _matches(resource, statement["Resource"])
    }
    return effects == {"Allow"}


def _matches(text, patterns):
    return any(fnmatchcase(text, one) for one in ([patterns] if isinstance(patterns, str) else patterns))
