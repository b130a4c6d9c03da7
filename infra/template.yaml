AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Stepweave, a flow engine on Step Functions, Lambda and Aurora PostgreSQL. See docs/deploy.md.

Parameters:
  DatabaseMode:
    Type: String
    AllowedValues: [Proxy, ScaleToZero]
    Default: Proxy
    Description: Proxy is always on, behind RDS Proxy. ScaleToZero pauses when idle, and takes 15 to 30 s to wake.
  DatabaseMaxCapacity:
    Type: Number
    Default: 4
    MinValue: 4
    MaxValue: 256
    Description: In Aurora capacity units. From 4 up, Postgres takes more connections than all functions can open.
  DatabaseVersion:
    Type: String
    Default: "17.9"
    AllowedPattern: '17\.\d+'
    Description: An Aurora PostgreSQL 17 version that your region offers.
  BackupDays:
    Type: Number
    Default: 14
    MinValue: 1
    MaxValue: 35
  VpcId:
    Type: String
    Default: ""
    AllowedPattern: (vpc-[0-9a-f]+)?
    Description: Your own VPC. Leave it empty to have one made.
  SubnetIds:
    Type: String
    Default: ""
    AllowedPattern: (subnet-[0-9a-f]+(,subnet-[0-9a-f]+)+)?
    Description: With VpcId, private subnets in at least two zones that can reach AWS's APIs, separated by commas.
  ToolConcurrency:
    Type: Number
    Default: 100
    MinValue: 1
    MaxValue: 440
    Description: How many tool calls run at once. Each holds one database connection.
  AgentConcurrency:
    Type: Number
    Default: 60
    MinValue: 1
    MaxValue: 100
    Description: How many agents call a model at once. Each holds one database connection.
  DefaultModel:
    Type: String
    Default: ""
    AllowedPattern: ((anthropic|bedrock|openai):\S+)?
    Description: The model of an agent or router that names none, such as bedrock:ID.
  OpenAiBaseUrl:
    Type: String
    Default: ""
    Description: An OpenAI-compatible server to use for openai models.
  ModelPrices:
    Type: String
    Default: ""
    Description: 'Prices that the built-in table lacks, in USD per million tokens: {"MODEL": {"input": 1, "output": 2}}.'
  ApiRequestsPerSecond:
    Type: Number
    Default: 50
    MinValue: 1
  RetentionDays:
    Type: String
    Default: ""
    AllowedPattern: ([1-9][0-9]{0,8})?
    Description: Delete runs this long after they end. Every ask then needs a deadline within it. Empty keeps all runs.
  States:
    Type: String
    AllowedValues: ["on", "off"]
    Default: "on"
  StatesRetentionDays:
    Type: String
    Default: ""
    AllowedPattern: ([1-9][0-9]{0,8})?
    Description: Erase a record this long after its last write, unless its state says otherwise. Empty keeps them.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
  PublicUrl:
    Type: String
    Default: ""
    AllowedPattern: (https://[^\s?#]+)?
    Description: Your own domain in front of the API, for callbacks, forms and webhooks. Empty uses API Gateway's.
  HttpAllow:
    Type: String
    Default: ""
    Description: Private hosts and networks that the http tool, MCP calls and webhooks may reach, separated by commas.
  OtlpEndpoint:
    Type: String
    Default: ""
    AllowedPattern: (https?://[A-Za-z0-9.-]+(:[1-9][0-9]{0,3}|:[1-5][0-9]{4})?(/[!-~]*)?)?
    Description: The OTLP/HTTP collector for traces, without /v1/traces. Empty sends none. See docs/traces.md.
  TraceContent:
    Type: String
    AllowedValues: ["on", "off"]
    Default: "off"
    Description: Whether traces hold inputs, outputs, prompts and error messages.
  TraceUrl:
    Type: String
    Default: ""
    AllowedPattern: (https?://\S*\{trace_id\}\S*)?
    Description: Where the Studio links a trace to, with {trace_id} for its id.
  ToolPolicyArn:
    Type: String
    Default: ""
    Description: An IAM managed policy with whatever your Python tools need.
  FailedExecutionsAlarm:
    Type: Number
    Default: 1
    MinValue: 1
    Description: How many failed executions in five minutes raise an alarm.
  AlarmEmail:
    Type: String
    Default: ""

Rules:
  OwnVpcNeedsSubnets:
    RuleCondition: !Not [!Equals [!Ref VpcId, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref SubnetIds, ""]]
        AssertDescription: With VpcId, also give SubnetIds.
  OwnSubnetsNeedVpc:
    RuleCondition: !Not [!Equals [!Ref SubnetIds, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref VpcId, ""]]
        AssertDescription: With SubnetIds, also give VpcId.

Conditions:
  MakeVpc: !Or [!Equals [!Ref VpcId, ""], !Equals [!Ref SubnetIds, ""]]
  UseProxy: !Equals [!Ref DatabaseMode, Proxy]
  HasToolPolicy: !Not [!Equals [!Ref ToolPolicyArn, ""]]
  HasPublicUrl: !Not [!Equals [!Ref PublicUrl, ""]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

# A stack's name cannot hold `_`, so no stack's prefix for functions or state machines matches another's.
Globals:
  Function:
    CodeUri: ../functions
    Runtime: python3.13
    Architectures: [arm64]
    MemorySize: 1024
    Timeout: 300
    LoggingConfig:
      LogGroup: !Ref Logs
    VpcConfig:
      SecurityGroupIds: [!Ref FunctionSecurityGroup]
      SubnetIds: !If [MakeVpc, [!Ref PrivateSubnetA, !Ref PrivateSubnetB], !Split [",", !Ref SubnetIds]]
    Environment:
      Variables:
        STEPWEAVE_STACK: !Ref AWS::StackName
        STEPWEAVE_DATABASE_HOST: !If [UseProxy, !GetAtt Proxy.Endpoint, !GetAtt Database.Endpoint.Address]
        STEPWEAVE_DATABASE_NAME: stepweave
        STEPWEAVE_DATABASE_MODE: !Ref DatabaseMode
        STEPWEAVE_DATABASE_SECRET: !GetAtt Database.MasterUserSecret.SecretArn
        STEPWEAVE_FUNCTION_PREFIX: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_
        STEPWEAVE_MACHINE_PREFIX: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}_
        STEPWEAVE_MACHINE_ROLE: !GetAtt MachineRole.Arn
        STEPWEAVE_RELAY_QUEUE: !Ref RelayQueue
        STEPWEAVE_INBOUND_QUEUE: !Ref InboundQueue
        STEPWEAVE_NOTICE_QUEUE: !Ref NoticeQueue
        OTEL_EXPORTER_OTLP_ENDPOINT: !Ref OtlpEndpoint
        STEPWEAVE_TRACE_CONTENT: !Ref TraceContent
        STEPWEAVE_TRACE_URL: !Ref TraceUrl
        STEPWEAVE_SCHEDULE_GROUP: !Ref ScheduleGroup
        STEPWEAVE_SCHEDULE_ROLE: !GetAtt ScheduleRole.Arn
        STEPWEAVE_EVENT_DEAD_LETTERS: !GetAtt EventDeadLetters.Arn
        STEPWEAVE_PUBLIC_URL: !Ref PublicUrl
        STEPWEAVE_MANIFEST: /var/task/tools.json
        FLOW_CHECKPOINT_RETENTION_DAYS: !Ref RetentionDays
        STEPWEAVE_STATES: !Ref States
        STATES_DEFAULT_RETENTION_DAYS: !Ref StatesRetentionDays

Resources:
  # ---- Network. What the database stands in is kept with it.

  Vpc:
    Type: AWS::EC2::VPC
    Condition: MakeVpc
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      CidrBlock: 10.77.0.0/16
      EnableDnsHostnames: true
      Tags: [{Key: Name, Value: !Ref AWS::StackName}]

  PrivateSubnetA:
    Type: AWS::EC2::Subnet
    Condition: MakeVpc
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.77.0.0/20
      AvailabilityZone: !Select [0, !GetAZs ""]

  PrivateSubnetB:
    Type: AWS::EC2::Subnet
    Condition: MakeVpc
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.77.16.0/20
      AvailabilityZone: !Select [1, !GetAZs ""]

  PublicSubnet:
    Type: AWS::EC2::Subnet
    Condition: MakeVpc
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.77.32.0/24
      AvailabilityZone: !Select [0, !GetAZs ""]

  InternetGateway:
    Type: AWS::EC2::InternetGateway
    Condition: MakeVpc

  InternetAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Condition: MakeVpc
    Properties:
      VpcId: !Ref Vpc
      InternetGatewayId: !Ref InternetGateway

  PublicRoutes:
    Type: AWS::EC2::RouteTable
    Condition: MakeVpc
    Properties:
      VpcId: !Ref Vpc

  PublicRoute:
    Type: AWS::EC2::Route
    Condition: MakeVpc
    DependsOn: InternetAttachment
    Properties:
      RouteTableId: !Ref PublicRoutes
      DestinationCidrBlock: 0.0.0.0/0
      GatewayId: !Ref InternetGateway

  PublicRouting:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: MakeVpc
    Properties:
      SubnetId: !Ref PublicSubnet
      RouteTableId: !Ref PublicRoutes

  NatAddress:
    Type: AWS::EC2::EIP
    Condition: MakeVpc
    DependsOn: InternetAttachment
    Properties:
      Domain: vpc

  Nat:
    Type: AWS::EC2::NatGateway
    Condition: MakeVpc
    DependsOn: [PublicRoute, PublicRouting]
    Properties:
      SubnetId: !Ref PublicSubnet
      AllocationId: !GetAtt NatAddress.AllocationId

  PrivateRoutes:
    Type: AWS::EC2::RouteTable
    Condition: MakeVpc
    Properties:
      VpcId: !Ref Vpc

  PrivateRoute:
    Type: AWS::EC2::Route
    Condition: MakeVpc
    Properties:
      RouteTableId: !Ref PrivateRoutes
      DestinationCidrBlock: 0.0.0.0/0
      NatGatewayId: !Ref Nat

  PrivateRoutingA:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: MakeVpc
    Properties:
      SubnetId: !Ref PrivateSubnetA
      RouteTableId: !Ref PrivateRoutes

  PrivateRoutingB:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: MakeVpc
    Properties:
      SubnetId: !Ref PrivateSubnetB
      RouteTableId: !Ref PrivateRoutes

  FunctionSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Stepweave functions
      VpcId: !If [MakeVpc, !Ref Vpc, !Ref VpcId]

  DatabaseSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      GroupDescription: Stepweave database and proxy
      VpcId: !If [MakeVpc, !Ref Vpc, !Ref VpcId]

  FunctionsToDatabase:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: !Ref DatabaseSecurityGroup
      SourceSecurityGroupId: !Ref FunctionSecurityGroup
      IpProtocol: tcp
      FromPort: 5432
      ToPort: 5432

  ProxyToDatabase:
    Type: AWS::EC2::SecurityGroupIngress
    Condition: UseProxy
    Properties:
      GroupId: !Ref DatabaseSecurityGroup
      SourceSecurityGroupId: !Ref DatabaseSecurityGroup
      IpProtocol: tcp
      FromPort: 5432
      ToPort: 5432

  # ---- Database

  DatabaseSubnets:
    Type: AWS::RDS::DBSubnetGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      DBSubnetGroupDescription: Stepweave
      SubnetIds: !If [MakeVpc, [!Ref PrivateSubnetA, !Ref PrivateSubnetB], !Split [",", !Ref SubnetIds]]

  DatabaseParameters:
    Type: AWS::RDS::DBClusterParameterGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Stepweave
      Family: aurora-postgresql17
      Parameters:
        rds.force_ssl: "1"
        # A function that dies in a transaction must not keep its run's lock.
        idle_in_transaction_session_timeout: "60000"
        # A frozen function's open connection would keep the database from pausing.
        idle_session_timeout: !If [UseProxy, "0", "120000"]

  Database:
    Type: AWS::RDS::DBCluster
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Engine: aurora-postgresql
      EngineVersion: !Ref DatabaseVersion
      DatabaseName: stepweave
      Port: 5432
      MasterUsername: stepweave
      ManageMasterUserPassword: true
      StorageEncrypted: true
      BackupRetentionPeriod: !Ref BackupDays
      CopyTagsToSnapshot: true
      DBClusterParameterGroupName: !Ref DatabaseParameters
      DBSubnetGroupName: !Ref DatabaseSubnets
      VpcSecurityGroupIds: [!Ref DatabaseSecurityGroup]
      ServerlessV2ScalingConfiguration:
        MinCapacity: !If [UseProxy, 0.5, 0]
        MaxCapacity: !Ref DatabaseMaxCapacity

  DatabaseWriter:
    Type: AWS::RDS::DBInstance
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Engine: aurora-postgresql
      DBClusterIdentifier: !Ref Database
      DBInstanceClass: db.serverless
      PubliclyAccessible: false
      # Otherwise the cluster would drift from DatabaseVersion.
      AutoMinorVersionUpgrade: false

  ProxyRole:
    Type: AWS::IAM::Role
    Condition: UseProxy
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: rds.amazonaws.com}}]
      Policies:
        - PolicyName: credentials
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !GetAtt Database.MasterUserSecret.SecretArn

  Proxy:
    Type: AWS::RDS::DBProxy
    Condition: UseProxy
    Properties:
      DBProxyName: !Ref AWS::StackName
      EngineFamily: POSTGRESQL
      RequireTLS: true
      RoleArn: !GetAtt ProxyRole.Arn
      Auth:
        - AuthScheme: SECRETS
          IAMAuth: DISABLED
          ClientPasswordAuthType: POSTGRES_SCRAM_SHA_256
          SecretArn: !GetAtt Database.MasterUserSecret.SecretArn
      VpcSecurityGroupIds: [!Ref DatabaseSecurityGroup]
      VpcSubnetIds: !If [MakeVpc, [!Ref PrivateSubnetA, !Ref PrivateSubnetB], !Split [",", !Ref SubnetIds]]

  ProxyTarget:
    Type: AWS::RDS::DBProxyTargetGroup
    Condition: UseProxy
    DependsOn: [DatabaseWriter, ProxyToDatabase]
    Properties:
      DBProxyName: !Ref Proxy
      TargetGroupName: default
      DBClusterIdentifiers: [!Ref Database]
      ConnectionPoolConfigurationInfo:
        MaxConnectionsPercent: 90

  # Runs whenever the code changes, and before any other function gets the new code. On deletion it removes the
  # state machines, which CloudFormation does not know of.
  Migration:
    Type: Custom::Migration
    DependsOn: [DatabaseWriter, FunctionsToDatabase]
    Properties:
      ServiceToken: !GetAtt MigrateFunction.Arn
      ServiceTimeout: 960
      Code: !Ref MigrateFunction.Version
      # DependsOn cannot name a resource that has a condition.
      After:
        - !If [UseProxy, !Ref ProxyTarget, ""]
        - !If [MakeVpc, !Ref PrivateRoute, ""]
        - !If [MakeVpc, !Ref PrivateRoutingA, ""]
        - !If [MakeVpc, !Ref PrivateRoutingB, ""]

  # ---- Queues, key and logs

  InboundQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      VisibilityTimeout: 360
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt InboundDeadLetters.Arn, maxReceiveCount: 5}

  InboundDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  RelayQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 360
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt RelayDeadLetters.Arn, maxReceiveCount: 10}

  NoticeQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 360
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt RelayDeadLetters.Arn, maxReceiveCount: 10}

  RelayDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  EventDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  # The API makes the schedules. Deleting the group deletes them.
  ScheduleGroup:
    Type: AWS::Scheduler::ScheduleGroup
    Properties:
      Name: !Sub ${AWS::StackName}_schedules

  AdminKey:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The admin key of the Stepweave API
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # ---- Permissions

  MachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: states.amazonaws.com}
            Condition:
              ArnLike:
                aws:SourceArn: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}_*
      Policies:
        - PolicyName: invoke
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_transform
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_conditional
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_tool
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_agent
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_router
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_loop
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_map
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_park
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_finish

  ScheduleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: scheduler.amazonaws.com}
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
                aws:SourceArn: !GetAtt ScheduleGroup.Arn
      Policies:
        - PolicyName: tick
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_maintenance
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt EventDeadLetters.Arn

  SchedulesPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Keeps the stack's group of schedules in step with Postgres
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [scheduler:GetSchedule, scheduler:CreateSchedule, scheduler:UpdateSchedule, scheduler:DeleteSchedule]
            Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${ScheduleGroup}/*
          # This action takes no resource.
          - Effect: Allow
            Action: scheduler:ListSchedules
            Resource: "*"
          - Effect: Allow
            Action: iam:PassRole
            Resource: !GetAtt ScheduleRole.Arn
            Condition:
              StringEquals: {iam:PassedToService: scheduler.amazonaws.com}

  FunctionPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What every function needs
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt Logs.Arn
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !GetAtt Database.MasterUserSecret.SecretArn
          # Lambda itself needs these to join the VPC. The function's code is denied them.
          - Effect: Allow
            Action:
              - ec2:CreateNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:DeleteNetworkInterface
              - ec2:AssignPrivateIpAddresses
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          - Effect: Deny
            Action: [ec2:CreateNetworkInterface, ec2:DeleteNetworkInterface, ec2:AssignPrivateIpAddresses, ec2:UnassignPrivateIpAddresses]
            Resource: "*"
            Condition:
              ArnLike:
                lambda:SourceFunctionArn: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}_*

  ExecutionsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Any commit that ends a node can start, wake and stop executions, and let a conversation go on
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: states:StartExecution
            Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}_*
          - Effect: Allow
            Action: states:StopExecution
            Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}_*
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !GetAtt InboundQueue.Arn
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !GetAtt NoticeQueue.Arn
          # This action takes no resource. The token is what authorises it.
          - Effect: Allow
            Action: states:SendTaskSuccess
            Resource: "*"

  RelayPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Asks for the relay before a commit that fills the outbox
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !GetAtt RelayQueue.Arn

  SecretsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Reads the secrets that flows and channels name
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/secrets/*

  ModelsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Calls Bedrock's models, and reads the keys of other providers
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # These authorise Converse and ConverseStream. An inference profile leads to models in other regions.
          - Effect: Allow
            Action: [bedrock:InvokeModel, bedrock:InvokeModelWithResponseStream]
            Resource:
              - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
              - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:inference-profile/*
              - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:application-inference-profile/*
          - Effect: Allow
            Action: bedrock:ApplyGuardrail
            Resource:
              - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:guardrail/*
              - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:guardrail-profile/*
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/providers/*

  # ---- Functions. Each holds one connection, so their reserved concurrency bounds the database's connections.
  # Step Functions retries an invocation that is throttled.

  TransformRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy]

  TransformFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_transform
      Handler: functions.transform.handler
      Role: !GetAtt TransformRole.Arn
      ReservedConcurrentExecutions: 20

  ConditionalRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy]

  ConditionalFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_conditional
      Handler: functions.conditional.handler
      Role: !GetAtt ConditionalRole.Arn
      ReservedConcurrentExecutions: 20

  LoopRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy]

  LoopFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_loop
      Handler: functions.loop.handler
      Role: !GetAtt LoopRole.Arn
      ReservedConcurrentExecutions: 20
      MemorySize: 1769

  MapRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy]

  MapFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_map
      Handler: functions.map.handler
      Role: !GetAtt MapRole.Arn
      ReservedConcurrentExecutions: 20
      MemorySize: 1769

  FinishRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy]

  FinishFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_finish
      Handler: functions.finish.handler
      Role: !GetAtt FinishRole.Arn
      ReservedConcurrentExecutions: 20

  ParkRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref RelayPolicy]
      Policies:
        - PolicyName: park
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: states:SendTaskSuccess
                Resource: "*"

  ParkFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_park
      Handler: functions.park.handler
      Role: !GetAtt ParkRole.Arn
      ReservedConcurrentExecutions: 20
      MemorySize: 512

  ToolRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns:
        - !Ref FunctionPolicy
        - !Ref ExecutionsPolicy
        - !Ref RelayPolicy
        - !Ref SecretsPolicy
        - !If [HasToolPolicy, !Ref ToolPolicyArn, !Ref AWS::NoValue]

  ToolFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_tool
      Handler: functions.tool.handler
      Role: !GetAtt ToolRole.Arn
      ReservedConcurrentExecutions: !Ref ToolConcurrency
      Timeout: 900
      Environment:
        Variables:
          STEPWEAVE_HTTP_ALLOW: !Ref HttpAllow
          STEPWEAVE_PUBLIC_URL: !If [HasPublicUrl, !Ref PublicUrl, !Sub "https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]

  AgentRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy, !Ref ModelsPolicy]

  AgentFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_agent
      Handler: functions.agent.handler
      Role: !GetAtt AgentRole.Arn
      ReservedConcurrentExecutions: !Ref AgentConcurrency
      Timeout: 900
      Environment:
        Variables:
          STEPWEAVE_MODEL: !Ref DefaultModel
          STEPWEAVE_MODEL_PRICES: !Ref ModelPrices
          OPENAI_BASE_URL: !Ref OpenAiBaseUrl

  RouterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy, !Ref ModelsPolicy]

  RouterFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_router
      Handler: functions.router.handler
      Role: !GetAtt RouterRole.Arn
      ReservedConcurrentExecutions: 20
      Timeout: 900
      Environment:
        Variables:
          STEPWEAVE_MODEL: !Ref DefaultModel
          STEPWEAVE_MODEL_PRICES: !Ref ModelPrices
          OPENAI_BASE_URL: !Ref OpenAiBaseUrl

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy, !Ref SecretsPolicy, !Ref SchedulesPolicy]
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref AdminKey
              - Effect: Allow
                Action: [states:CreateStateMachine, states:DeleteStateMachine]
                Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}_*
              - Effect: Allow
                Action: iam:PassRole
                Resource: !GetAtt MachineRole.Arn
                Condition:
                  StringEquals: {iam:PassedToService: states.amazonaws.com}

  ApiFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_api
      Handler: functions.api.handler
      Role: !GetAtt ApiRole.Arn
      ReservedConcurrentExecutions: 40
      MemorySize: 1769
      Timeout: 29
      Environment:
        Variables:
          STEPWEAVE_ADMIN_KEY_SECRET: !Ref AdminKey
          STEPWEAVE_HTTP_ALLOW: !Ref HttpAllow
      Events:
        Requests:
          Type: HttpApi
          Properties:
            ApiId: !Ref HttpApi

  HttpApi:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref ApiRequestsPerSecond
        ThrottlingBurstLimit: !Ref ApiRequestsPerSecond

  InboundRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy, !Ref SecretsPolicy]
      Policies:
        - PolicyName: inbound
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt InboundQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt InboundDeadLetters.Arn

  InboundFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_inbound
      Handler: functions.inbound.handler
      Role: !GetAtt InboundRole.Arn
      ReservedConcurrentExecutions: 10
      Environment:
        Variables:
          STEPWEAVE_INBOUND_DEAD_LETTERS: !Ref InboundDeadLetters
          STEPWEAVE_HTTP_ALLOW: !Ref HttpAllow
          STEPWEAVE_PUBLIC_URL: !If [HasPublicUrl, !Ref PublicUrl, !Sub "https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
      Events:
        Messages:
          Type: SQS
          Properties:
            Queue: !GetAtt InboundQueue.Arn
            # In a batch, one conversation would wait for another.
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 10}

  NoticeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref SecretsPolicy]
      Policies:
        - PolicyName: notice
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:SendMessage]
                Resource: !GetAtt NoticeQueue.Arn
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/traces/*

  NoticeFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_notice
      Handler: functions.notice.handler
      Role: !GetAtt NoticeRole.Arn
      ReservedConcurrentExecutions: 2
      Environment:
        Variables:
          OTEL_SERVICE_NAME: !Ref AWS::StackName
          STEPWEAVE_HTTP_ALLOW: !Ref HttpAllow
          STEPWEAVE_PUBLIC_URL: !If [HasPublicUrl, !Ref PublicUrl, !Sub "https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
      Events:
        Messages:
          Type: SQS
          Properties:
            Queue: !GetAtt NoticeQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}

  RelayRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy]
      Policies:
        - PolicyName: relay
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt RelayQueue.Arn

  RelayFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_relay
      Handler: functions.relay.handler
      Role: !GetAtt RelayRole.Arn
      ReservedConcurrentExecutions: 2
      MemorySize: 512
      Timeout: 60
      Events:
        Messages:
          Type: SQS
          Properties:
            Queue: !GetAtt RelayQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}

  MaintenanceRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy, !Ref ExecutionsPolicy, !Ref RelayPolicy, !Ref SchedulesPolicy]
      Policies:
        - PolicyName: maintenance
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: states:DeleteStateMachine
                Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}_*
              - Effect: Allow
                Action: states:DescribeExecution
                Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}_*
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt EventDeadLetters.Arn

  MaintenanceFunction:
    Type: AWS::Serverless::Function
    DependsOn: Migration
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_maintenance
      Handler: functions.maintenance.handler
      Role: !GetAtt MaintenanceRole.Arn
      ReservedConcurrentExecutions: 5
      Timeout: 900
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt EventDeadLetters.Arn}
      Events:
        Prune:
          Type: Schedule
          Properties:
            # Each tick wakes a paused database.
            Schedule: !If [UseProxy, rate(1 hour), rate(1 day)]
        ExecutionEnded:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.states]
              detail-type: [Step Functions Execution Status Change]
              detail:
                status: [FAILED, TIMED_OUT, ABORTED]
                stateMachineArn:
                  - prefix: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}_

  MigrateRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref FunctionPolicy]
      Policies:
        - PolicyName: migrate
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [states:CreateStateMachine, states:DeleteStateMachine]
                Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}_*
              - Effect: Allow
                Action: iam:PassRole
                Resource: !GetAtt MachineRole.Arn
                Condition:
                  StringEquals: {iam:PassedToService: states.amazonaws.com}

  MigrateFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: ..}
    Properties:
      FunctionName: !Sub ${AWS::StackName}_migrate
      Handler: functions.migrate.handler
      Role: !GetAtt MigrateRole.Arn
      ReservedConcurrentExecutions: 1
      Timeout: 900
      AutoPublishAlias: current

  # ---- Alarms

  AlarmTopic:
    Type: AWS::SNS::Topic
    Properties:
      Subscription: !If [HasAlarmEmail, [{Protocol: email, Endpoint: !Ref AlarmEmail}], !Ref AWS::NoValue]

  InboundDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An inbound message could not be taken in.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt InboundDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  RelayDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The relay, or the function that sends webhooks and traces, failed ten times over.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt RelayDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  EventDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A schedule tick or the end of an execution could not be handled.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt EventDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  FailedExecutionAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Executions failed. The list of failed runs has the causes.
      Namespace: Stepweave
      MetricName: FailedExecutions
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: !Ref FailedExecutionsAlarm
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  StuckOutboxAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Step Functions could not be told to start, wake or stop something, so a run stands still.
      Namespace: Stepweave
      MetricName: StuckLetters
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  Url:
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  AdminKeySecret:
    Description: Read it with `aws secretsmanager get-secret-value --secret-id ARN`.
    Value: !Ref AdminKey
  InboundQueueUrl:
    Value: !Ref InboundQueue
  AlarmTopicArn:
    Value: !Ref AlarmTopic
  LogGroup:
    Value: !Ref Logs
  DatabaseCluster:
    Value: !Ref Database
