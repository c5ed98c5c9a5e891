metadata description = 'The Flex Consumption app, and the sign-in in front of it.'

param suffix string
param location string
param tags object
param identityId string
param clientId string
param packageContainerUrl string
param subnetId string
param insightsConnection string
param alwaysReadyInstances int
param maximumInstances int
param instanceMemoryMb int
param httpConcurrency int
param entraClientId string
param callerClientIds array
param settings object

var azureCliClientId = '04b07795-8ddb-461a-bbee-02f9e1bf7b46'

// As many activities and orchestrators as host.json lets one instance run, and a few timers.
var backgroundThreads = 72

var ownSettings = {
  AZURE_CLIENT_ID: clientId
  CLEARHEAD_PROFILES: '/home/site/wwwroot/profiles'
  CLEARHEAD_CACHE_MB: string(instanceMemoryMb / 4)
  // These functions are synchronous, and mostly wait. HTTP handlers have threads of their own.
  PYTHON_THREADPOOL_THREAD_COUNT: string(backgroundThreads)
  // The HTTP streaming extension asks for it.
  PYTHON_ENABLE_INIT_INDEXING: '1'

  APPLICATIONINSIGHTS_CONNECTION_STRING: insightsConnection
  APPLICATIONINSIGHTS_AUTHENTICATION_STRING: 'Authorization=AAD;ClientId=${clientId}'
  PYTHON_APPLICATIONINSIGHTS_ENABLE_TELEMETRY: 'true'
  // The default keeps five traces a second, and an alert must see every span.
  OTEL_TRACES_SAMPLER: 'always_on'
  // These would record each URL that is called, and a tool's URL holds its arguments.
  OTEL_PYTHON_DISABLED_INSTRUMENTATIONS: 'azure_sdk,django,fastapi,flask,httpx,httpx2,psycopg2,requests,urllib,urllib3'
}

resource plan 'Microsoft.Web/serverfarms@2023-12-01' = {
  name: 'plan-clearhead-${suffix}'
  location: location
  tags: tags
  kind: 'functionapp'
  sku: { name: 'FC1', tier: 'FlexConsumption' }
  properties: { reserved: true }
}

resource site 'Microsoft.Web/sites@2023-12-01' = {
  name: 'func-clearhead-${suffix}'
  location: location
  tags: union(tags, { 'azd-service-name': 'api' })
  kind: 'functionapp,linux'
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identityId}': {} } }
  properties: {
    serverFarmId: plan.id
    httpsOnly: true
    keyVaultReferenceIdentity: identityId
    virtualNetworkSubnetId: empty(subnetId) ? null : subnetId
    siteConfig: {
      minTlsVersion: '1.2'
      appSettings: map(items(union(ownSettings, settings)), setting => { name: setting.key, value: setting.value })
    }
    functionAppConfig: {
      runtime: { name: 'python', version: '3.13' }
      deployment: {
        storage: {
          type: 'blobContainer'
          value: packageContainerUrl
          authentication: { type: 'UserAssignedIdentity', userAssignedIdentityResourceId: identityId }
        }
      }
      scaleAndConcurrency: {
        instanceMemoryMB: instanceMemoryMb
        maximumInstanceCount: maximumInstances
        triggers: { http: { perInstanceConcurrency: httpConcurrency } }
        alwaysReady: alwaysReadyInstances == 0
          ? []
          : [
              { name: 'http', instanceCount: alwaysReadyInstances }
              { name: 'durable', instanceCount: alwaysReadyInstances }
            ]
      }
    }
  }
}

resource noPassword 'Microsoft.Web/sites/basicPublishingCredentialsPolicies@2023-12-01' = {
  parent: site
  name: 'scm'
  properties: { allow: false }
}

// The platform sets WEBSITE_AUTH_ENABLED from this, and only then does the app believe principal headers.
// Bearer tokens alone are accepted, so the registration needs no secret.
resource signIn 'Microsoft.Web/sites/config@2023-12-01' = {
  parent: site
  name: 'authsettingsV2'
  properties: entraClientId == 'none'
    ? { platform: { enabled: false } }
    : {
        platform: { enabled: true }
        httpSettings: { requireHttps: true }
        login: { tokenStore: { enabled: false } }
        globalValidation: {
          requireAuthentication: true
          unauthenticatedClientAction: 'Return401'
          excludedPaths: ['/api/v1/health']
        }
        identityProviders: {
          azureActiveDirectory: {
            enabled: true
            registration: {
              clientId: entraClientId
              openIdIssuer: '${environment().authentication.loginEndpoint}${tenant().tenantId}/v2.0'
            }
            validation: {
              allowedAudiences: [entraClientId, 'api://${entraClientId}']
              defaultAuthorizationPolicy: { allowedApplications: union([azureCliClientId], callerClientIds) }
            }
          }
        }
      }
}

output name string = site.name
output url string = 'https://${site.properties.defaultHostName}'
