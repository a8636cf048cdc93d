"""Lets every role that may call sqs:SendMessage send batches to the same queues.

AWS authorises SendMessageBatch under sqs:SendMessage. MiniStack asks for an action of that name.
"""

import json
from typing import Any

import botocore.session


def send_statements(iam: Any, role: str) -> list[dict[str, Any]]:
    found = []
    for name in iam.list_role_policies(RoleName=role)["PolicyNames"]:
        for statement in iam.get_role_policy(RoleName=role, PolicyName=name)["PolicyDocument"]["Statement"]:
            if "sqs:SendMessage" in statement.get("Action", []):
                found.append({**statement, "Action": "sqs:SendMessageBatch"})
    return found


def main() -> None:
    iam = botocore.session.get_session().create_client("iam")
    for role in iam.get_paginator("list_roles").paginate().search("Roles[].RoleName"):
        if statements := send_statements(iam, role):
            document = json.dumps({"Version": "2012-10-17", "Statement": statements})
            iam.put_role_policy(RoleName=role, PolicyName="BatchSends", PolicyDocument=document)


if __name__ == "__main__":
    main()
