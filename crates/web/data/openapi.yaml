openapi: 3.0.3
info:
  title: Quaymaster's REST API
  version: "3"
  description: >-
    Administration and messaging, in the form of IBM MQ's REST API. Names are case-sensitive, and a
    `/` or `%` in one is URL-encoded. A client certificate may stand in for the schemes below.
  license: { name: Apache-2.0 }
servers:
  - url: /ibmmq/rest/{version}
    variables:
      version: { default: v3, enum: [v1, v2, v3] }
security: [{ basic: [] }, { bearer: [] }, { session: [] }]
paths:
  /login:
    post:
      operationId: logIn
      summary: Begin a session
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [username, password]
              properties:
                username: { type: string }
                password: { type: string, format: password }
      responses:
        "204": { description: "A cookie is set, whose name begins with LtpaToken2." }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: showUser
      summary: Show the user and its roles
      responses:
        "200":
          description: One user.
          content:
            application/json:
              schema:
                type: object
                properties:
                  user:
                    type: array
                    items:
                      type: object
                      properties:
                        name: { type: string }
                        role:
                          type: array
                          items: { type: string, enum: [MQWebAdmin, MQWebAdminRO, MQWebUser] }
                        authenticationMechanism: { type: string, enum: [basic, form, clientCertificate] }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: logOut
      summary: End the session
      security: []
      parameters: [{ $ref: "#/components/parameters/csrf" }]
      responses:
        "204": { description: "It has ended, if there was one." }
        default: { $ref: "#/components/responses/Error" }
  /admin/installation:
    get:
      operationId: listInstallations
      summary: Show this installation
      parameters: [{ $ref: "#/components/parameters/attributes" }]
      responses:
        "200": { $ref: "#/components/responses/Installations" }
        default: { $ref: "#/components/responses/Error" }
  /admin/installation/{name}:
    get:
      operationId: showInstallation
      summary: The same, by its name
      parameters:
        - { name: name, in: path, required: true, schema: { type: string, example: Installation1 } }
        - $ref: "#/components/parameters/attributes"
      responses:
        "200": { $ref: "#/components/responses/Installations" }
        default: { $ref: "#/components/responses/Error" }
  /admin/qmgr:
    get:
      operationId: listQueueManagers
      summary: Show this queue manager
      parameters:
        - $ref: "#/components/parameters/attributes"
        - $ref: "#/components/parameters/status"
        - { name: state, in: query, description: List it only in this state., schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/QueueManagers" }
        default: { $ref: "#/components/responses/Error" }
  /admin/qmgr/{qmgr}:
    get:
      operationId: showQueueManager
      summary: The same by its name, or the state of another through this one
      parameters:
        - $ref: "#/components/parameters/qmgr"
        - $ref: "#/components/parameters/attributes"
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/gateway"
      responses:
        "200": { $ref: "#/components/responses/QueueManagers" }
        default: { $ref: "#/components/responses/Error" }
  /admin/action/qmgr/{qmgr}/mqsc:
    post:
      operationId: runCommand
      summary: Run one MQSC command
      parameters:
        - $ref: "#/components/parameters/qmgr"
        - $ref: "#/components/parameters/csrf"
        - $ref: "#/components/parameters/gateway"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/TextCommand"
                - $ref: "#/components/schemas/JsonCommand"
      responses:
        "200":
          description: The command ran or was refused. overallCompletionCode says which.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CommandResponse" }
        default: { $ref: "#/components/responses/Error" }
  /messaging/qmgr/{qmgr}/queue/{queue}/message:
    parameters: [{ $ref: "#/components/parameters/qmgr" }, { $ref: "#/components/parameters/queue" }]
    post:
      operationId: put
      summary: Put a message
      parameters:
        - $ref: "#/components/parameters/csrf"
        - $ref: "#/components/parameters/mdCorrelationId"
        - $ref: "#/components/parameters/mdExpiry"
        - $ref: "#/components/parameters/mdPersistence"
        - $ref: "#/components/parameters/mdPriority"
        - $ref: "#/components/parameters/mdReplyTo"
        - $ref: "#/components/parameters/properties"
      requestBody: { $ref: "#/components/requestBodies/Message" }
      responses:
        "201":
          description: It was put.
          headers:
            ibm-mq-md-messageId: { schema: { type: string } }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: browse
      summary: Browse the first message that matches
      parameters:
        - $ref: "#/components/parameters/messageId"
        - $ref: "#/components/parameters/correlationId"
      responses:
        "200": { $ref: "#/components/responses/Message" }
        "204": { description: There is none. }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: get
      summary: Get the first message that matches
      parameters:
        - $ref: "#/components/parameters/csrf"
        - $ref: "#/components/parameters/messageId"
        - $ref: "#/components/parameters/correlationId"
        - name: wait
          in: query
          description: Milliseconds to wait for one.
          schema: { type: integer, minimum: 0, maximum: 3600000 }
      responses:
        "200": { $ref: "#/components/responses/Message" }
        "204": { description: There is none. }
        default: { $ref: "#/components/responses/Error" }
  /messaging/qmgr/{qmgr}/queue/{queue}/messagelist:
    get:
      operationId: listMessages
      summary: List messages, without their bodies
      parameters:
        - $ref: "#/components/parameters/qmgr"
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/messageId"
        - $ref: "#/components/parameters/correlationId"
        - { name: limit, in: query, schema: { type: integer, minimum: 0, default: 100000 } }
      responses:
        "200":
          description: In the order in which they would be got.
          content:
            application/json:
              schema:
                type: object
                properties:
                  messages:
                    type: array
                    items:
                      type: object
                      properties:
                        messageId: { type: string }
                        correlationId: { type: string }
                        format: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /messaging/qmgr/{qmgr}/topic/{topicString}/message:
    post:
      operationId: publish
      summary: Publish a message
      parameters:
        - $ref: "#/components/parameters/qmgr"
        - { name: topicString, in: path, required: true, schema: { type: string, example: dev/news } }
        - $ref: "#/components/parameters/csrf"
        - $ref: "#/components/parameters/mdCorrelationId"
        - $ref: "#/components/parameters/mdExpiry"
        - $ref: "#/components/parameters/mdPersistence"
        - $ref: "#/components/parameters/mdPriority"
        - $ref: "#/components/parameters/mdReplyTo"
        - $ref: "#/components/parameters/properties"
      requestBody: { $ref: "#/components/requestBodies/Message" }
      responses:
        "201": { description: It was published. }
        default: { $ref: "#/components/responses/Error" }
components:
  securitySchemes:
    basic: { type: http, scheme: basic }
    bearer: { type: http, scheme: bearer, bearerFormat: JWT }
    session: { type: apiKey, in: cookie, name: LtpaToken2 }
  parameters:
    qmgr: { name: qmgr, in: path, required: true, schema: { type: string, maxLength: 48, example: QM1 } }
    queue:
      name: queue
      in: path
      required: true
      description: A queue, or queue@qmgr.
      schema: { type: string, example: DEV.QUEUE.1 }
    csrf:
      name: ibm-mq-rest-csrf-token
      in: header
      required: true
      description: Any value.
      schema: { type: string }
    gateway:
      name: ibm-mq-rest-gateway-qmgr
      in: header
      description: This queue manager, when the path names another.
      schema: { type: string }
    attributes:
      name: attributes
      in: query
      description: "`*`, or names such as extended.hostName with commas between them."
      schema: { type: string }
    status:
      name: status
      in: query
      description: "`*`, or names such as status.started with commas between them."
      schema: { type: string }
    messageId: { name: messageId, in: query, schema: { $ref: "#/components/schemas/Id" } }
    correlationId: { name: correlationId, in: query, schema: { $ref: "#/components/schemas/CorrelationId" } }
    mdCorrelationId:
      { name: ibm-mq-md-correlationId, in: header, schema: { $ref: "#/components/schemas/CorrelationId" } }
    mdExpiry:
      { name: ibm-mq-md-expiry, in: header, description: "Milliseconds, or unlimited.", schema: { type: string } }
    mdPersistence:
      name: ibm-mq-md-persistence
      in: header
      description: Without it, the queue's DEFPSIST decides.
      schema: { type: string, enum: [persistent, nonPersistent] }
    mdPriority:
      { name: ibm-mq-md-priority, in: header, description: "0 to 9, or asDestination.", schema: { type: string } }
    mdReplyTo: { name: ibm-mq-md-replyTo, in: header, description: "A queue, or queue@qmgr.", schema: { type: string } }
    properties:
      name: ibm-mq-usr
      in: header
      description: >-
        `name;value;type`, with commas between properties. The types are boolean, byte, short, integer,
        long, float, double and string. A value may be in double quotes.
      schema: { type: string, example: 'colour;"dark green";string,size;5;integer' }
  requestBodies:
    Message:
      description: >-
        text/*, application/json and application/xml are text, in UTF-8. Any other type is bytes. At most 100 MB.
      content:
        text/plain: { schema: { type: string } }
        application/octet-stream: { schema: { type: string, format: binary } }
  responses:
    Message:
      description: The body. The ibm-mq-md headers and ibm-mq-usr describe it, as they do in a put.
      headers:
        ibm-mq-md-messageId: { schema: { type: string } }
        ibm-mq-md-format: { description: Only for bytes., schema: { type: string } }
        ibm-mq-md-codedCharSetId: { description: Only for bytes., schema: { type: integer } }
      content:
        text/plain: { schema: { type: string } }
        application/octet-stream: { schema: { type: string, format: binary } }
    Installations:
      description: One installation.
      content:
        application/json:
          schema:
            type: object
            properties:
              installation:
                type: array
                items:
                  type: object
                  properties:
                    name: { type: string }
                    platform: { type: string }
                    version: { type: string, description: The level of IBM MQ's commands that is followed. }
                    extended: { type: object }
    QueueManagers:
      description: One queue manager, or none.
      content:
        application/json:
          schema:
            type: object
            properties:
              qmgr:
                type: array
                items:
                  type: object
                  properties:
                    name: { type: string }
                    state: { type: string, enum: [running, quiescing] }
                    extended: { type: object }
                    status: { type: object }
    Error:
      description: The request was refused.
      content:
        application/json:
          schema:
            type: object
            properties:
              error:
                type: array
                items:
                  type: object
                  properties:
                    type: { type: string }
                    msgId: { type: string }
                    message: { type: string }
                    explanation: { type: string }
                    action: { type: string }
                    completionCode: { type: integer }
                    reasonCode: { type: integer }
  schemas:
    Id: { type: string, pattern: "^(ID:)?[0-9a-fA-F]{48}$" }
    CorrelationId:
      type: string
      description: "48 hex digits. In v3 they follow ID:, and any other text is the application's own."
    TextCommand:
      type: object
      required: [type, parameters]
      properties:
        type: { type: string, enum: [runCommand] }
        parameters:
          type: object
          required: [command]
          properties:
            command: { type: string, example: DISPLAY QLOCAL(*) CURDEPTH }
    JsonCommand:
      type: object
      required: [type, command, qualifier]
      properties:
        type: { type: string, enum: [runCommandJSON] }
        command: { type: string, example: display }
        qualifier: { type: string, example: qlocal }
        name: { type: string }
        parameters:
          type: object
          description: MQSC's keywords. One that stands alone takes yes or no.
          example: { where: curdepth GT 0 }
        responseParameters: { type: array, items: { type: string }, example: [curdepth] }
    CommandResponse:
      type: object
      properties:
        overallCompletionCode: { type: integer }
        overallReasonCode: { type: integer }
        commandResponse:
          type: array
          items:
            type: object
            properties:
              completionCode: { type: integer }
              reasonCode: { type: integer }
              text: { type: array, items: { type: string }, description: For runCommand. }
              message: { type: array, items: { type: string }, description: For runCommandJSON. }
              parameters: { type: object, description: "One object that runCommandJSON found, by lower-case keyword." }
